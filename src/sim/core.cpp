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

    void* stream;
    KernelCounts counted;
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

KernelCounts run_blocks(const Launch& launch, const std::function<void()>& run_block) {
    std::vector<uint32_t> order(launch.blocks);
    draw_order(order.data(), order.size());
    std::vector<Traffic> traffics(launch.blocks);
    reset_global_history();
    for (const uint32_t block : order) {
        start_block(launch, block);
        try {
            run_block();
            check_pipes_idle();
            check_cache_clean();
        } catch (Failure& failure) {
            failure.text = launch.name + (", block " + std::to_string(block)) + ": " + failure.text;
            throw;
        }
        traffics[block] = traffic;
    }
    const bool on_cube = unit_in_use() == Unit::cube;
    return count_launch(traffics, on_cube ? chip().cube_cores : chip().vector_cores);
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
        last_launch = std::make_shared<LaunchCounts>(launch.stream);
        stream.enqueue([launch, block = std::move(block), counts = last_launch] {
            counts->counted = run_blocks(launch, block);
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
