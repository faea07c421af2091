// How a kernel reads a matrix that it cannot trust, and fetches its arrays ahead.
#pragma once

#include <cstdint>

#include "kernels/common/dtype.h"
#include "kernels/common/kernel.h"

namespace nps {

// A matrix whose arrays are unchecked, and which another thread may be editing.
struct Csr {
    const void* indptr;
    const void* indices;
    const void* data;
    int64_t rows;
    int64_t columns;
    int64_t entries;
    DType index;
    DType dtype;
};

// The compiler may repeat an ordinary load, and so use a value other than the one it checked.
template <class Index>
NPS_DEVICE int64_t load_once(const Index* array, int64_t i) {
    return static_cast<const volatile Index*>(array)[i];
}

// Random reads of an array past this size wait for memory, unless they are fetched ahead.
inline constexpr int64_t cached_bytes = 4 << 20;
inline constexpr int64_t entries_ahead = 64;

// `i` need not be in range.
template <class T>
NPS_DEVICE void prefetch(const T* array, uint64_t i) {
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(array) + i * sizeof(T)));
}

}  // namespace nps
