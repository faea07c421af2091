// The tunable steps of the fused operators, whose operands have been checked for size and dtype.
// npsparse/_primitives/fused.py says what each computes.
#pragma once

#include "src/primitives/products/steps.h"

namespace nps {

enum class RowReduction : int32_t;

// y is not empty. `winners` is as long as y and has a's index dtype, or is empty if not wanted.
NPS_TUNABLE(void, spmm_reduce, const Operand& a, const Array& x, int64_t width, RowReduction how,
            Array& y, Array& winners);

// `depth` is positive.
NPS_TUNABLE(void, sddmm, const Operand& pattern, const Array& x, const Array& y, int64_t depth,
            Array& out);

// `out` is not empty.
NPS_TUNABLE(void, dense_spgemm, const Operand& a, const Operand& b, Array& out);

NPS_TUNABLE(CompressedArrays, masked_spgemm, const Operand& a, const Operand& b,
            const Operand& mask, bool complement);

// Which of a row's entries to keep.
struct Largest {
    int64_t count;    // positive
    Array threshold;  // on the host, in the values' dtype: one element, or none
};

NPS_TUNABLE(CompressedArrays, topk_spgemm, const Operand& a, const Operand& b,
            const Largest& wanted);

// The generic versions of the rest are built only for Ascend.

NPS_TUNABLE(CompressedArrays, topk, const Operand& matrix, const Largest& wanted);

NPS_TUNABLE(void, softmax, const Array& indptr, const Array& data, Array& out);

NPS_TUNABLE(void, softmax_gradient, const Array& indptr, const Array& result, const Array& upstream,
            Array& out);

// Neither of the matrix's axes is empty.
NPS_TUNABLE(void, moments, const Operand& matrix, bool of_rows, int64_t divisor, Array& means,
            Array& variances);

// Calls body(Type<T>) for the floats in which sums are held.
template <class Body>
void with_wide_real(DType dtype, Body&& body) {
    if (dtype == DType::float32) return body(Type<float>());
    if (dtype == DType::float64) return body(Type<Float64>());
    if constexpr (Device::is_host) {
        if (dtype == DType::longdouble) return body(Type<long double>());
    }
    raise_unsupported_dtype();
}

}  // namespace nps
