// The tunable steps of the products, whose operands have been checked for size and dtype.
#pragma once

#include "src/primitives/structure/launch.h"

namespace nps {

// The arrays of a compressed matrix. A pattern has no data.
struct Operand {
    int64_t rows() const { return indptr.size - 1; }

    Array indptr, indices, data;
    int64_t columns;
};

// indptr, indices and the number of terms.
using ProductPattern = std::tuple<Array, Array, int64_t>;

NPS_TUNABLE(CompressedArrays, spgemm, const Operand& a, const Operand& b, bool keep_zeros);

NPS_TUNABLE(ProductPattern, spgemm_pattern, const Operand& a, const Operand& b);

NPS_TUNABLE(Array, spgemm_values, const Operand& a, const Operand& b, const Array& indptr,
            const Array& indices);

// Throws if a lower bound on the result's entries, found in time linear in the operands, cannot fit
// on an Ascend device. For products with more terms than that. Waits.
void require_room_for_product(Device& device, const Operand& a, const Operand& b,
                              int64_t entry_bytes);

// In these two y is not empty.
NPS_TUNABLE(void, spmm, const Array& indptr, const Array& indices, const Array& data,
            int64_t columns, const Array& x, int64_t width, Array& y);

NPS_TUNABLE(void, spmm_transposed, const Array& indptr, const Array& indices, const Array& data,
            int64_t columns, const Array& x, int64_t width, Array& y);

NPS_TUNABLE(Array, coo_spmv, const Array& rows, const Array& columns, const Array& data,
            int64_t height, const Array& x);

// n is positive and all of v lies in x, but alpha and x may share memory with ap.
NPS_TUNABLE(void, spr, int64_t n, Array alpha, Array x, int64_t first, int64_t step, Array& ap,
            bool lower);

// The rest are the passes of the generic spgemm. None of them waits.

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

// Writes where the row of B that each entry of A selects starts, and how long it is.
NPS_TUNABLE(void, locate_factors, const Array& a_indices, const Operand& b, Array& sources,
            Array& lengths);

// Returns the number of entries in each row of the result or, if there are more than
// `most_products`, zeros without counting.
NPS_TUNABLE(Array, count_product, const ProductPlan& plan, int64_t most_products);

NPS_TUNABLE(void, list_product, const ProductPlan& plan, const Array& indptr, Array& indices);

// Writes `data`, and `indices` too unless it `has_indices`. Returns as one int64 the number of
// entries that are zero.
NPS_TUNABLE(Array, sum_product, const ProductPlan& plan, const Array& a_data, const Array& b_data,
            const Array& indptr, Array indices, bool has_indices, Array& data);

}  // namespace nps
