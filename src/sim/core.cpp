#include "src/sim/core.h"

#include <cinttypes>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "src/sim/chip.h"
#include "src/sim/memory.h"
#include "src/sim/order.h"
#include "src/sim/runtime.h"

namespace nps::sim {

Core core;

namespace {

constexpr int64_t kMostBlocks = 65535;

void run_blocks(const Launch& launch, const std::function<void()>& run_block) {
    std::vector<uint32_t> order(launch.blocks);
    draw_order(order.data(), order.size());
    for (const uint32_t block : order) {
        core = {block, launch.blocks, false};
        reset_dynamic_ub(launch.dynamic_ub_bytes);
        try {
            run_block();
        } catch (Failure& failure) {
            failure.text = launch.name + (", block " + std::to_string(block)) + ": " + failure.text;
            throw;
        }
    }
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
        stream.enqueue([launch, block = std::move(block)] { run_blocks(launch, block); });
    });
}

}  // namespace nps::sim

int64_t AscendC::GetBlockIdx() {
    nps::sim::require_scalar_code("GetBlockIdx");
    return nps::sim::core.block;
}

int64_t AscendC::GetBlockNum() {
    nps::sim::require_scalar_code("GetBlockNum");
    return nps::sim::core.blocks;
}
