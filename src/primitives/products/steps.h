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

// Whatever a target can work out once for many products of one matrix with vectors: by default
// nothing. In the product, y is not empty.
NPS_TUNABLE(Array, arrange_columns, const Array& indices, const Array& data, int64_t columns);

NPS_TUNABLE(void, spmv_arranged, const Array& indptr, const Array& indices, const Array& data,
            const Array& arrangement, const Array& x, Array& y);

NPS_TUNABLE(Array, coo_spmv, const Array& rows, const Array& columns, const Array& data,
            int64_t height, const Array& x);

// n is positive and all of v lies in x, which may share memory with ap. alpha is on the host.
NPS_TUNABLE(void, spr, int64_t n, Array alpha, Array x, int64_t first, int64_t step, Array& ap,
            bool lower);

}  // namespace nps
