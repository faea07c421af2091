#include "src/sim/core.h"

#include <cinttypes>
#include <memory>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "src/sim/chip.h"
#include "src/sim/counters.h"
#include "src/sim/memory.h"
#include "src/sim/order.h"
#include "src/sim/runtime.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/global.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/timing/launches.h"

namespace nps::sim {

namespace {

constexpr int64_t kMostBlocks = 65535;

// Asking for counts runs the queue but reports no failure, so that a profile hides no missing wait.
struct LaunchCounts : CountSource {
    explicit LaunchCounts(void* stream) : stream(stream) {}

    KernelCounts counts() noexcept override {
        drain_quietly(stream);
        return counted;
    }

    ModelledStep step() noexcept override {
        counts();
        return modelled;
    }

    void* stream;
    bool timed = false;
    KernelCounts counted;
    ModelledStep modelled;
};

thread_local std::shared_ptr<LaunchCounts> last_launch;

void start_block(const Launch& launch, int64_t block) {
    core = {block, launch.blocks, false};
    traffic = {};
    reset_dynamic_ub(launch.dynamic_ub_bytes);
    reset_pipes();
    reset_buffers();
    reset_cache();
}

void run_blocks(const Launch& launch, const std::function<void()>& run_block,
                LaunchCounts& result) {
    std::vector<uint32_t> order(launch.blocks);
    draw_order(order.data(), order.size());
    std::vector<Traffic> traffics(launch.blocks);
    timing::LaunchTimer timer(result.timed, launch.blocks);
    reset_global_history();
    for (const uint32_t block : order) {
        start_block(launch, block);
        timer.start_block(launch.dynamic_ub_bytes);
        try {
            run_block();
            check_pipes_idle();
            timer.finish_block(block);
        } catch (Failure& failure) {
            failure.text = launch.name + (", block " + std::to_string(block)) + ": " + failure.text;
            throw;
        }
        traffics[block] = traffic;
    }
    const int64_t cores = unit_in_use() == Unit::cube ? chip().cube_cores : chip().vector_cores;
    result.counted = count_launch(traffics, cores);
    result.modelled = timer.finish(cores);
}

void require_scalar_code(const char* call) {
    if (core.in_threads) fail("%s exists only outside SIMT functions", call);
}

}  // namespace

void enqueue_kernel(const Launch& launch, std::function<void()> block) {
    acl_call(launch.name, [&] {
        Stream& stream = find_stream(launch.stream);
        if (launch.blocks < 1 || launch.blocks > kMostBlocks) {
            refuse(ACL_ERROR_RT_PARAM_INVALID,
                   "a launch takes 1 to %" PRId64 " blocks, not %" PRId64, kMostBlocks,
                   launch.blocks);
        }
        if (launch.dynamic_ub_bytes > chip().dynamic_ub_bytes) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "a launch takes at most %zu bytes of UB, not %zu",
                   chip().dynamic_ub_bytes, launch.dynamic_ub_bytes);
        }
        last_launch = std::make_shared<LaunchCounts>(&stream);
        last_launch->timed = timing::note_launch(last_launch);
        stream.enqueue([launch, block = std::move(block), counts = last_launch] {
            run_blocks(launch, block, *counts);
        });
    });
}

}  // namespace nps::sim

void nps_last_launch(std::shared_ptr<nps::CountSource>* source) { *source = nps::sim::last_launch; }

int64_t AscendC::GetBlockIdx() {
    nps::sim::require_scalar_code("GetBlockIdx");
    return nps::sim::core.block;
}

int64_t AscendC::GetBlockNum() {
    nps::sim::require_scalar_code("GetBlockNum");
    return nps::sim::core.blocks;
}
