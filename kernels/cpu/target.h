// On cpu a common kernel's items are plain calls, a range of them to each thread of the pool.
#pragma once

#include <cstdint>

// Always inlined, so that it is compiled for its caller's instruction set.
#define NPS_DEVICE inline __attribute__((always_inline))
#define NPS_GM

namespace nps {

template <class T>
NPS_DEVICE T load(const T* array, int64_t i) {
    return array[i];
}

template <class T>
NPS_DEVICE void store(T* array, int64_t i, T value) {
    array[i] = value;
}

}  // namespace nps
