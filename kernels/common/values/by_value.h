// A value of up to 16 bytes as a kernel's argument, for which it takes two integers.
#pragma once

#include "kernels/common/values/types.h"

namespace nps {

// For the host.
inline Word128 as_arguments(const void* value, int64_t width) {
    Word128 words = {0, 0};
    __builtin_memcpy(&words, value, width);
    return words;
}

template <class T>
NPS_DEVICE T from_arguments(uint64_t low, uint64_t high) {
    union {
        Word128 words;
        T value;
    } pun = {{low, high}};
    return pun.value;
}

}  // namespace nps
