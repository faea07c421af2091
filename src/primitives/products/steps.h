// What each chip supplies to the products' host code, which has checked all sizes and dtypes.
// None of these waits for the device.
#pragma once

#include <cstdint>

#include "src/ascend/device.h"
#include "src/backend/array.h"

namespace nps {

// The products of A @ B, numbered in the order in which they are added. Entry e of A makes products
// offsets[e] to offsets[e + 1] - 1, with the entries of B from sources[e] on. Those two arrays can
// be trusted; a_indptr and b_indices are the caller's. `offsets` is int64, and the other three
// share the dtype of the result's indices.
struct ProductPlan {
    Array a_indptr;
    Array offsets;
    Array sources;
    Array b_indices;
    int64_t columns;

    int64_t rows() const { return a_indptr.size - 1; }
};

// Returns the number of entries in each row of the result or, if there are more than
// `most_products`, zeros without counting.
Array launch_count(Device& device, const ProductPlan& plan, int64_t most_products);

void launch_pattern(Device& device, const ProductPlan& plan, const Array& indptr, Array& indices);

// Writes `data`, and `indices` too unless it `has_indices`. Returns as one int64 the number of
// entries that are zero.
Array launch_values(Device& device, const ProductPlan& plan, const Array& a_data,
                    const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                    Array& data);

// y is not empty.
void launch_spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                 int64_t columns, const Array& x, int64_t width, Array& y);

// The dtype in which values of `dtype` are summed.
constexpr DType accumulator_of(DType dtype) {
    return dtype == DType::float16 || dtype == DType::bfloat16 ? DType::float32 : dtype;
}

}  // namespace nps
