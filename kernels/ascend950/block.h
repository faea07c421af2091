// What the threads of a block or a warp do together. The chip has no barrier for a warp alone, so
// whatever passes through UB crosses a barrier of the whole block.
#pragma once

#include <cstdint>

#include "kernels/common/kernel.h"

namespace nps {

// Every block that runs one of these has a whole number of warps.
#define NPS_THREADS __simt_vf__ __aicore__ __launch_bounds__(kBlockThreads) inline
#define NPS_ENTRY __global__ __vector__

NPS_DEVICE int32_t thread_rank() { return static_cast<int32_t>(threadIdx.x); }
NPS_DEVICE int32_t block_size() { return static_cast<int32_t>(blockDim.x); }
NPS_DEVICE int32_t lane_rank() { return static_cast<int32_t>(threadIdx.x % kWarpSize); }
NPS_DEVICE int32_t warp_rank() { return static_cast<int32_t>(threadIdx.x / kWarpSize); }
NPS_DEVICE int32_t warp_count() { return static_cast<int32_t>(blockDim.x / kWarpSize); }
NPS_DEVICE int64_t block_rank() { return blockIdx.x; }
NPS_DEVICE int64_t block_count() { return gridDim.x; }
NPS_DEVICE int64_t warp_in_grid() { return block_rank() * warp_count() + warp_rank(); }
NPS_DEVICE int64_t warps_in_grid() { return block_count() * warp_count(); }

// Hands out consecutive arrays from one piece of UB, for kernels that have more of them than a
// SIMT function takes arguments. A length is a multiple of the block's size, which keeps alignment.
struct Arena {
    Shared<uint8_t> next;

    template <class T>
    NPS_DEVICE Shared<T> take(int32_t per_thread) {
        return take_exactly<T>(per_thread * block_size());
    }

    // Here the alignment of the next array is the caller's concern.
    template <class T>
    NPS_DEVICE Shared<T> take_exactly(int32_t length) {
        const Shared<T> array = reinterpret_cast<Shared<T>>(next);
        next += sizeof(T) * length;
        return array;
    }
};

// The sum of this lane's value and those of the lanes before it.
template <class T>
NPS_DEVICE T warp_running_sum(T value) {
    for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
        const T earlier = asc_shfl_up(value, distance);
        if (static_cast<uint32_t>(lane_rank()) >= distance) value += earlier;
    }
    return value;
}

struct Prefix {
    uint64_t before;
    uint64_t total;
};

// Sums over the block's threads, through one element of `scratch` for each warp.
NPS_DEVICE Prefix block_prefix(uint64_t value, Shared<uint64_t> scratch) {
    const uint64_t running = warp_running_sum(value);
    if (lane_rank() == kWarpSize - 1) store(scratch, warp_rank(), running);
    asc_syncthreads();
    Prefix prefix = {running - value, 0};
    for (int32_t warp = 0; warp < warp_count(); ++warp) {
        const uint64_t sum = load(scratch, warp);
        if (warp < warp_rank()) prefix.before += sum;
        prefix.total += sum;
    }
    asc_syncthreads();
    return prefix;
}

// The first position in [begin, end) at which `test.holds`, or `end`. Each round tries 32 positions
// at once, so a million take four trips to global memory instead of twenty.
template <class Test>
NPS_DEVICE int64_t warp_search(int64_t begin, int64_t end, const Test& test) {
    while (begin < end) {
        const int64_t step = (end - begin + kWarpSize - 1) / kWarpSize;
        const int64_t probe = begin + (lane_rank() + 1) * step - 1;
        const uint32_t votes = asc_ballot(probe >= end || test.holds(probe));
        if (votes == 0) return end;
        begin += (__ffs(static_cast<int32_t>(votes)) - 1) * step;
        end = smaller(end, begin + step - 1);
    }
    return begin;
}

// The first position in the sorted [begin, end) whose key is above `key` or, if `or_equal`, at it.
template <class Key>
NPS_DEVICE int32_t first_above(Shared<Key> keys, int32_t begin, int32_t end, Key key,
                               bool or_equal = false) {
    while (begin < end) {
        const int32_t middle = (begin + end) >> 1;
        const Key found = load(keys, middle);
        const bool above = (key < found) | (or_equal & (key == found));
        end = above ? middle : end;
        begin = above ? begin : middle + 1;
    }
    return begin;
}

}  // namespace nps
