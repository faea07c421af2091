// Which operations share a map kernel. A vector core has 16 KiB of instruction cache, so a kernel
// holds the routines of one family only; a kernel for each operation would take five times as long
// to build. The commonest operations are alone, and their kernels choose nothing for each element.
#pragma once

#include "kernels/common/dense/evaluate.h"

namespace nps::dense {

template <Operation first, Operation... others>
struct OneOf {
    static constexpr bool holds(Operation operation) {
        return ((operation == first) || ... || (operation == others));
    }

    template <class T>
    NPS_DEVICE static T apply([[maybe_unused]] Operation operation, T a, T b) {
        if constexpr (sizeof...(others) > 0) {
            if (operation != first) return OneOf<others...>::apply(operation, a, b);
        }
        return evaluate<first>(a, b);
    }
};

// All the operations whose result is Bool, which are a few instructions each.
struct Decisions {
    template <class T>
    NPS_DEVICE static Bool apply(Operation operation, T a, T b) {
        return {decide(operation, a, b)};
    }
};

template <class... Members>
struct Families {};

namespace families {

using O = Operation;

using Sum = OneOf<O::add>;
using Difference = OneOf<O::subtract>;
using Product = OneOf<O::multiply>;
using Quotient = OneOf<O::divide>;
using Root = OneOf<O::sqrt>;

using Bits =
    OneOf<O::bitwise_and, O::bitwise_or, O::bitwise_xor, O::invert, O::left_shift, O::right_shift,
          O::maximum, O::minimum, O::fmax, O::fmin, O::negative, O::absolute, O::sign>;
using WholeQuotients = OneOf<O::floor_divide, O::remainder, O::fmod, O::reciprocal, O::power>;

using SignsAndExtremes = OneOf<O::absolute, O::negative, O::maximum, O::minimum, O::fmax, O::fmin,
                               O::sign, O::copysign, O::floor, O::ceil, O::rint, O::trunc>;
using Quotients = OneOf<O::reciprocal, O::floor_divide, O::remainder, O::fmod, O::hypot>;
using Powers = OneOf<O::power, O::cbrt>;
using Exponentials = OneOf<O::exp, O::exp2, O::expm1, O::sinh, O::cosh, O::tanh>;
using Logarithms = OneOf<O::log, O::log2, O::log10, O::log1p, O::arcsinh, O::arccosh, O::arctanh>;
using Angles = OneOf<O::sin, O::cos, O::tan, O::arcsin, O::arccos, O::arctan, O::arctan2>;

using ComplexParts =
    OneOf<O::conjugate, O::negative, O::maximum, O::minimum, O::fmax, O::fmin, O::rint>;
using ComplexQuotients = OneOf<O::divide, O::reciprocal, O::power>;
using ComplexLengths = OneOf<O::absolute, O::sign, O::sqrt>;

template <class... More>
using OfReals = Families<Sum, Difference, Product, Quotient, Root, SignsAndExtremes, Quotients,
                         Powers, Exponentials, Logarithms, More...>;

template <class T>
constexpr auto of() {
    if constexpr (is_bool<T>) {
        return Families<Sum, Product, Bits>();
    } else if constexpr (is_integer<T>) {
        return Families<Sum, Difference, Product, Bits, WholeQuotients>();
    } else if constexpr (is_complex<T>) {
        return Families<Sum, Difference, Product, ComplexParts, ComplexQuotients, ComplexLengths>();
    } else if constexpr (std::is_same_v<Accumulator<T>, float>) {
        return OfReals<Angles>();
    } else {
        return OfReals<>();
    }
}

}  // namespace families

}  // namespace nps::dense
