// Runs a common kernel's items as scalar code, a range to each vector core.
#pragma once

#include <cstdint>

#include "kernels/common/slots.h"

namespace nps::driver {

inline constexpr uint32_t kThreads = 1;

template <class Kernel>
__global__ __vector__ void entry(int64_t share, int64_t items, __gm__ uint32_t* fault_word,
                                 Slots slots) {
    using Body = SignatureOf<Kernel>;
    AscendC::InitSocState();
    const int64_t begin = AscendC::GetBlockIdx() * share;
    const int64_t end = smaller(begin + share, items);
    for (int64_t i = begin; i < end; ++i) {
        const Fault fault = Body::template call<Kernel>(i, slots, typename Body::Positions{});
        if (fault != Fault::none) report(fault_word, fault);
    }
    finish_kernel();
}

}  // namespace nps::driver
