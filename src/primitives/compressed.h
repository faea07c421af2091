#pragma once

#include <cstdint>
#include <tuple>

#include "src/backend/array.h"
#include "src/backend/error.h"

namespace nps {

// indptr, indices and data.
using CompressedArrays = std::tuple<Array, Array, Array>;

// These check what the host can see; the contents are checked by the kernels that read them.

// Returns the number of rows.
inline int64_t check_pattern(const Array& indptr, const Array& indices) {
    require(indptr.size > 0, "indptr must have at least one element");
    require(indptr.dtype == indices.dtype, "indptr and indices must have the same dtype");
    return indptr.size - 1;
}

inline int64_t check_compressed(const Array& indptr, const Array& indices, const Array& data) {
    require(indices.size == data.size, "indices and data must have the same length");
    return check_pattern(indptr, indices);
}

inline void check_same_dtype(const Array& a, const Array& b) {
    require(a.dtype == b.dtype, "the operands must have the same dtype");
}

}  // namespace nps
