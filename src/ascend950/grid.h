#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/ascend950/block.h"
#include "src/backend/dispatch.h"

namespace nps {

// A core holds one block at a time, so more blocks than cores would only queue.
struct BlockGrid {
    // As few warps and cores as give each thread about `per_thread` of the items.
    BlockGrid(const Device& device, int64_t items, int64_t per_thread) {
        const int64_t warps = std::max<int64_t>(divide_up(items, per_thread * kWarpSize), 1);
        threads = std::min<int64_t>(warps * kWarpSize, kBlockThreads);
        blocks = std::min(divide_up(warps * kWarpSize, kBlockThreads), device.vector_cores());
    }

    // As many warps, but on all the cores before any gets a second.
    static BlockGrid spread(const Device& device, int64_t items, int64_t per_thread) {
        const int64_t warps = std::max<int64_t>(divide_up(items, per_thread * kWarpSize), 1);
        BlockGrid grid(device, divide_up(warps, device.vector_cores()) * kWarpSize, 1);
        grid.blocks = std::min(warps, device.vector_cores());
        return grid;
    }

    uint32_t blocks;
    uint32_t threads;
};

// Throws unless they are int32 or int64.
inline bool is_wide(const Array& indices) {
    return with_index(indices.dtype, [](auto index) { return sizeof(NPS_TYPE(index)) == 8; });
}

// For a kernel that takes a null pointer to mean that an array is absent.
template <class T>
T* or_null(const Array& array) {
    return array.size > 0 ? static_cast<T*>(array.data) : nullptr;
}

// How many bits the numbers below `limit` need.
inline int32_t bits_below(int64_t limit) { return limit > 1 ? 64 - __builtin_clzll(limit - 1) : 0; }

}  // namespace nps
