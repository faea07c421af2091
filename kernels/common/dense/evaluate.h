// One element of a ufunc. Narrow types are computed in a wider one. An operation that means nothing
// for a type gives zero; the host never asks for one.
#pragma once

#include "kernels/common/dense/math/complex.h"
#include "kernels/common/dense/math/exponential.h"
#include "kernels/common/dense/math/trigonometry.h"
#include "kernels/common/dense/operation.h"

namespace nps::dense {

namespace evaluation {

// Division by zero gives zero, and the lowest value over -1 wraps, as in NumPy.
template <Operation operation, class T>
NPS_DEVICE T divide_integers(T a, T b) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) {
        return operation == Operation::floor_divide ? subtract<T>(0, a) : 0;
    }
    const T quotient = a / b;
    const T rest = a - quotient * b;
    const bool rounded_up = rest != 0 && less<T>(rest, 0) != less<T>(b, 0);
    if (operation == Operation::floor_divide) return rounded_up ? quotient - 1 : quotient;
    return operation == Operation::remainder && rounded_up ? rest + b : rest;
}

template <class T>
NPS_DEVICE T integer_power(T base, T exponent) {
    T product = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1) product = multiply(product, base);
        base = multiply(base, base);
    }
    return product;
}

template <Operation operation, class T>
NPS_DEVICE T of_integers(T a, T b) {
    const bool negative = less<T>(a, 0);
    const bool shifts_out = static_cast<Wrapping<T>>(b) >= 8 * sizeof(T);
    switch (operation) {
        case Operation::subtract:
            return subtract(a, b);
        case Operation::floor_divide:
        case Operation::remainder:
        case Operation::fmod:
            return divide_integers<operation>(a, b);
        case Operation::power:
            return integer_power(a, b);
        case Operation::bitwise_and:
            return a & b;
        case Operation::bitwise_or:
            return a | b;
        case Operation::bitwise_xor:
            return a ^ b;
        case Operation::left_shift:
            return shifts_out ? 0 : static_cast<T>(static_cast<Wrapping<T>>(a) << b);
        case Operation::right_shift:
            return shifts_out ? subtract<T>(0, negative) : a >> b;
        case Operation::negative:
            return subtract<T>(0, a);
        case Operation::absolute:
            return negative ? subtract<T>(0, a) : a;
        case Operation::sign:
            return subtract<T>(a > 0, negative);
        case Operation::invert:
            return ~a;
        case Operation::reciprocal:
            return a == 1 || (negative && a == static_cast<T>(-1)) ? a : 0;
        default:
            return combine(operation, a, b);
    }
}

template <Operation operation>
NPS_DEVICE float of_angles(float a, float b) {
    using namespace math;
    switch (operation) {
        case Operation::sin:
            return sine(a);
        case Operation::cos:
            return cosine(a);
        case Operation::tan:
            return sine(a) / cosine(a);
        case Operation::arcsin:
            return angle_of(a, other_leg(a));
        case Operation::arccos:
            return angle_of(other_leg(a), a);
        case Operation::arctan:
            return angle_of(a, 1.0f);
        case Operation::arctan2:
            return angle_of(a, b);
        default:
            return 0.0f;
    }
}

template <Operation operation, class Real>
NPS_DEVICE Real of_transcendental(Real a, Real b) {
    using namespace math;
    switch (operation) {
        case Operation::power:
            return power(a, b);
        case Operation::cbrt:
            return cube_root(a);
        case Operation::exp:
            return exponential(a);
        case Operation::exp2:
            return exponential(log2_of_two(), a);
        case Operation::expm1:
            return exponential_less_one(a);
        case Operation::log:
            return logarithm(a);
        case Operation::log2:
            return logarithm(a, 0);
        case Operation::log10:
            return logarithm(a, fixed_log10_2);
        case Operation::log1p:
            return logarithm_of_one_plus(a);
        case Operation::sinh:
            return hyperbolic_sine(a);
        case Operation::cosh:
            return mean_of_exponentials(a, one<Real>());
        case Operation::tanh:
            return hyperbolic_tangent(a);
        case Operation::arcsinh:
            return inverse_hyperbolic_sine(a);
        case Operation::arccosh:
            return inverse_hyperbolic_cosine(a);
        case Operation::arctanh:
            return inverse_hyperbolic_tangent(a);
        default:
            if constexpr (std::is_same_v<Real, float>) return of_angles<operation>(a, b);
            return zero<Real>();
    }
}

template <Operation operation, class Real>
NPS_DEVICE Real of_reals(Real a, Real b) {
    using namespace math;
    switch (operation) {
        case Operation::add:
        case Operation::multiply:
        case Operation::maximum:
        case Operation::minimum:
        case Operation::fmax:
        case Operation::fmin:
            return combine(operation, a, b);
        case Operation::subtract:
            return a - b;
        case Operation::divide:
            return a / b;
        case Operation::floor_divide:
            return floored_quotient(a, b);
        case Operation::remainder:
            return floored_remainder(a, b);
        case Operation::fmod:
            return truncated_remainder(a, b);
        case Operation::copysign:
            return copy_sign(a, b);
        case Operation::hypot:
            return hypotenuse(a, b);
        case Operation::negative:
            return -a;
        case Operation::absolute:
            return absolute(a);
        case Operation::sign:
            return is_nan(a) ? a : is_zero(a) ? zero<Real>() : copy_sign(one<Real>(), a);
        case Operation::reciprocal:
            return one<Real>() / a;
        case Operation::sqrt:
            return ieee::square_root(a);
        case Operation::floor:
            return round_down(a);
        case Operation::ceil:
            return -round_down(-a);
        case Operation::rint:
            return round_to_even(a);
        case Operation::trunc:
            return round_toward_zero(a);
        default:
            return of_transcendental<operation>(a, b);
    }
}

// `absolute` leaves its result in the real part, and `power` takes only whole exponents.
template <Operation operation, class Real>
NPS_DEVICE Complex<Real> of_complex(Complex<Real> a, Complex<Real> b) {
    using namespace math;
    switch (operation) {
        case Operation::subtract:
            return subtract(a, b);
        case Operation::divide:
            return quotient(a, b);
        case Operation::power:
            return whole_power(a, convert<int64_t>(b.real));
        case Operation::negative:
            return {-a.real, -a.imag};
        case Operation::absolute:
            return {hypotenuse(a.real, a.imag), zero<Real>()};
        case Operation::sign:
            return direction(a);
        case Operation::conjugate:
            return {a.real, -a.imag};
        case Operation::reciprocal:
            return reciprocal(a);
        case Operation::sqrt:
            return principal_root(a);
        case Operation::rint:
            return {round_to_even(a.real), round_to_even(a.imag)};
        default:
            return combine(operation, a, b);
    }
}

template <class T>
NPS_DEVICE bool has_infinity(T a) {
    if constexpr (is_complex<T>) {
        return math::is_infinite(a.real) || math::is_infinite(a.imag);
    } else if constexpr (is_real<Accumulator<T>>) {
        return math::is_infinite(widen(a));
    } else {
        return false;
    }
}

}  // namespace evaluation

template <Operation operation, class T>
NPS_DEVICE T evaluate(T a, T b) {
    if constexpr (is_bool<T>) {
        return convert<Bool>(evaluate<operation>(convert<int32_t>(a), convert<int32_t>(b)));
    } else if constexpr (is_integer<T>) {
        using Wide = std::conditional_t<sizeof(T) < 4, int32_t, T>;
        return static_cast<T>(evaluation::of_integers<operation, Wide>(a, b));
    } else if constexpr (is_complex<T>) {
        return evaluation::of_complex<operation>(a, b);
    } else {
        return narrow<T>(evaluation::of_reals<operation>(widen(a), widen(b)));
    }
}

template <class T>
NPS_DEVICE bool decide(Operation operation, T a, T b) {
    switch (operation) {
        case Operation::equal:
            return equal(a, b);
        case Operation::not_equal:
            return !equal(a, b);
        case Operation::less:
            return less(a, b);
        case Operation::less_equal:
            return less(a, b) || equal(a, b);
        case Operation::logical_and:
            return !is_zero(a) && !is_zero(b);
        case Operation::logical_or:
            return !is_zero(a) || !is_zero(b);
        case Operation::logical_xor:
            return is_zero(a) != is_zero(b);
        case Operation::logical_not:
            return is_zero(a);
        case Operation::isnan:
            return is_nan(a);
        case Operation::isinf:
            return evaluation::has_infinity(a);
        case Operation::isfinite:
            return !is_nan(a) && !evaluation::has_infinity(a);
        case Operation::signbit:
            if constexpr (is_real<Accumulator<T>>) return ieee::sign_of(widen(a));
            return false;
        default:
            return false;
    }
}

}  // namespace nps::dense
