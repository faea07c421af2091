// What the products of dia and bsr with dense operands share.
#pragma once

#include "src/backend/dispatch.h"

namespace nps {

// Sums are formed in the result, so the caller widens 16-bit floats.
template <class Body>
void with_summed(DType dtype, Body&& body) {
    with_ring(dtype, [&](auto value) {
        if constexpr (is_float16<NPS_TYPE(value)>) {
            raise_unsupported_dtype();
        } else {
            body(value);
        }
    });
}

template <class T>
NPS_DEVICE void add_multiple(T* __restrict y, T factor, const T* __restrict x, int64_t size) {
    for (int64_t k = 0; k < size; ++k) y[k] = add(y[k], multiply(factor, x[k]));
}

}  // namespace nps
