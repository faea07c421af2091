#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/ascend950/block.h"
#include "src/ascend/device.h"

namespace nps {

// A core holds one block at a time, so more blocks than cores would only queue.
struct BlockGrid {
    // As few warps and cores as give each thread about `per_thread` of the items.
    BlockGrid(const Device& device, int64_t items, int64_t per_thread) {
        const int64_t warps = std::max<int64_t>(divide_up(items, per_thread * kWarpSize), 1);
        threads = std::min<int64_t>(warps * kWarpSize, kBlockThreads);
        blocks = std::min(divide_up(warps * kWarpSize, kBlockThreads), device.vector_cores());
    }

    uint32_t blocks;
    uint32_t threads;
};

}  // namespace nps
