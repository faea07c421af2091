#pragma once

#include <string>
#include <type_traits>

#include "kernels/common/structure/reduce.h"
#include "src/primitives/structure/launch.h"

namespace nps {

struct Reduction {
    // From the name of NumPy's ufunc.
    explicit Reduction(const std::string& name);

    Fold fold;
    bool skips_nan;
};

// Calls body(constant Fold, Type<T>). Only comparisons tell signed integers from unsigned ones.
template <class Body>
void with_fold(Fold fold, DType dtype, Body&& body) {
    if (fold == Fold::sum) {
        with_ring(dtype,
                  [&](auto value) { body(std::integral_constant<Fold, Fold::sum>(), value); });
        return;
    }
    with_value(dtype, [&](auto value) {
        if (fold == Fold::greatest)
            return body(std::integral_constant<Fold, Fold::greatest>(), value);
        body(std::integral_constant<Fold, Fold::least>(), value);
    });
}

Array reduce_segments(Device& device, const std::string& operation, const Array& indptr,
                      const Array& data);

// What reduce_segments does after its checks.
NPS_TUNABLE(Array, reduce_rows, const std::string& operation, const Array& indptr,
            const Array& data);

}  // namespace nps
