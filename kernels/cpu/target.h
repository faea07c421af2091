#pragma once

#include <cstdint>

// Always inlined, so that the linker cannot hand one instruction set's copy to another's caller.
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
