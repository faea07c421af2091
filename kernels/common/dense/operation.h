// The NumPy ufuncs that have kernels, under NumPy's names.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::dense {

// clang-format off
#define NPS_BINARY_OPERATIONS(X)                                                               \
    X(add) X(subtract) X(multiply) X(divide) X(floor_divide) X(remainder) X(fmod) X(power)     \
    X(maximum) X(minimum) X(fmax) X(fmin) X(copysign) X(hypot) X(arctan2)                      \
    X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(left_shift) X(right_shift)                   \
    X(equal) X(not_equal) X(less) X(less_equal) X(logical_and) X(logical_or) X(logical_xor)

#define NPS_UNARY_OPERATIONS(X)                                                                \
    X(negative) X(absolute) X(sign) X(conjugate) X(invert) X(reciprocal) X(sqrt) X(cbrt)       \
    X(floor) X(ceil) X(rint) X(trunc) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) \
    X(sinh) X(cosh) X(tanh) X(arcsinh) X(arccosh) X(arctanh)                                   \
    X(sin) X(cos) X(tan) X(arcsin) X(arccos) X(arctan)                                         \
    X(logical_not) X(isnan) X(isinf) X(isfinite) X(signbit)
// clang-format on

enum class Operation : uint32_t {
#define NPS_ENUMERATOR(name) name,
    NPS_BINARY_OPERATIONS(NPS_ENUMERATOR) NPS_UNARY_OPERATIONS(NPS_ENUMERATOR)
#undef NPS_ENUMERATOR
};

inline constexpr Operation first_unary_operation = Operation::negative;

// The associative operations, which reductions and scans use too.
template <class T>
NPS_DEVICE T combine(Operation operation, T a, T b) {
    switch (operation) {
        case Operation::add:
            return add(a, b);
        case Operation::multiply:
            return multiply(a, b);
        case Operation::maximum:
            return maximum(a, b);
        case Operation::minimum:
            return minimum(a, b);
        case Operation::fmax:
            return is_nan(a) || less(a, b) ? b : a;
        case Operation::fmin:
            return is_nan(a) || less(b, a) ? b : a;
        default:
            return zero<T>();
    }
}

}  // namespace nps::dense
