// Runs a common kernel's items as SIMT threads.
#pragma once

#include <cstdint>

#include "kernels/common/slots.h"

namespace nps::driver {

inline constexpr uint32_t kThreads = kBlockThreads;

// Neighbouring threads take neighbouring items, so that a warp's accesses share cache lines.
// Warps go to the cores in turn, so that they all share a run of costly items, as in a long row.
template <class Kernel>
__simt_vf__ __aicore__ __launch_bounds__(kThreads) inline void run_items(
    int64_t items, __gm__ uint32_t* fault_word, uint64_t w0, uint64_t w1, uint64_t w2, uint64_t w3,
    uint64_t w4, uint64_t w5, uint64_t w6, uint64_t w7, uint64_t w8, uint64_t w9, uint64_t w10,
    uint64_t w11, uint64_t w12, uint64_t w13, uint64_t w14, uint64_t w15, uint64_t w16) {
    using Body = SignatureOf<Kernel>;
    const Slots slots{{w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15, w16}};
    const int64_t stride = gridDim.x * blockDim.x;
    const uint32_t warp = threadIdx.x / kWarpSize * gridDim.x + blockIdx.x;
    for (int64_t i = warp * kWarpSize + threadIdx.x % kWarpSize; i < items; i += stride) {
        const Fault fault = Body::template call<Kernel>(i, slots, typename Body::Positions{});
        if (fault != Fault::none) report(fault_word, fault);
    }
}

template <class Kernel>
__global__ __vector__ void entry(uint32_t threads, int64_t items, __gm__ uint32_t* fault_word,
                                 Slots slots) {
    const uint64_t* w = slots.word;
    asc_vf_call<run_items<Kernel>>(dim3(threads), items, fault_word, w[0], w[1], w[2], w[3], w[4],
                                   w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14],
                                   w[15], w[16]);
}

}  // namespace nps::driver
