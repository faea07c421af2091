// Powers, logarithms and hyperbolic functions for float and SoftDouble.
#pragma once

#include "kernels/common/dense/math/fixed_point.h"
#include "kernels/common/dense/math/real.h"

namespace nps::math {

// ln 2 in two parts; the first is short enough that its product with an exponent is exact.
inline constexpr float ln_2_head = 0.693145751953125f;
inline constexpr float ln_2_tail = 1.42860682e-6f;

template <class Real>
NPS_DEVICE Real exponential(Logarithm base, Real x) {
    return is_nan(x) ? x : exponentiate(base, x);
}

NPS_DEVICE SoftDouble exponential(SoftDouble x) { return exponential(log2_of_e(), x); }

NPS_DEVICE_OUTLINED float exponential(float x) {
    if (!(absolute(x) < 87.0f)) return exponential(log2_of_e(), x);
    const float n = round_to_even(x * 1.44269504f);
    const float r = (x - n * ln_2_head) - n * ln_2_tail;
    const float late = 1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040));
    const float series = r + r * r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * late)));
    return (1.0f + series) * power_of_two<float>(static_cast<int32_t>(n));
}

// log2(x) times `factor` / 2^64, or times one if `factor` is zero.
template <class Real>
NPS_DEVICE_OUTLINED Real logarithm(Real x, uint64_t factor) {
    if (ieee::magnitude_of(x) == 0) return ieee::infinity<Real>(true);
    if (ieee::sign_of(x)) return ieee::nan<Real>();
    if (!is_finite(x)) return x;
    const ieee::Unpacked number = ieee::unpack<Real>(ieee::magnitude_of(x));
    // Near 1, as many leading places can be zero as x has digits.
    const bool near_one = number.exponent == 0 || number.exponent == -1;
    Logarithm result =
        binary_logarithm(number, ieee::Format<Real>::fraction_bits * (near_one ? 2 : 1) + 12);
    if (factor != 0) result.magnitude = scale(result.magnitude, factor);
    return to_real<Real>(result);
}

NPS_DEVICE SoftDouble logarithm(SoftDouble x) { return logarithm(x, fixed_ln_2); }

NPS_DEVICE_OUTLINED float logarithm(float x) {
    if (!(x >= power_of_two<float>(-126) && x < power_of_two<float>(126)))
        return logarithm(x, fixed_ln_2);
    const int32_t exponent = (bit_cast<int32_t>(x * 1.41421356f) >> 23) - 127;
    const float f = x * power_of_two<float>(-exponent) - 1.0f;
    // log(1 + f) is twice the inverse tanh of s, and 2s is f - s * f.
    const float s = f / (2.0f + f);
    const float z = s * s;
    const float series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    const float n = static_cast<float>(exponent);
    return n * ln_2_head + (f - (s * (f - series) - n * ln_2_tail));
}

// With the special cases of C's pow.
template <class Real>
NPS_DEVICE_OUTLINED Real power(Real x, Real y) {
    if (is_zero(y) || x == one<Real>()) return one<Real>();
    if (is_nan(x) || is_nan(y)) return ieee::nan<Real>();
    const bool whole = round_toward_zero(y) == y;
    const bool negative = ieee::sign_of(x) && whole && round_toward_zero(halve(y)) != halve(y);
    Real size = one<Real>();
    if (ieee::magnitude_of(x) == 0 || is_infinite(x)) {
        size = is_infinite(x) == ieee::sign_of(y) ? zero<Real>() : ieee::infinity<Real>();
    } else if (ieee::sign_of(x) && !whole) {
        return ieee::nan<Real>();
    } else if (absolute(x) != one<Real>()) {
        const int32_t magnified = larger(ieee::unpack<Real>(ieee::magnitude_of(y)).exponent, 0);
        const int32_t digits = ieee::Format<Real>::fraction_bits + 10 + magnified;
        size = exponentiate(binary_logarithm(ieee::unpack<Real>(ieee::magnitude_of(x)), digits), y);
    }
    return negative ? -size : size;
}

template <class Real>
NPS_DEVICE Real cube_root(Real x) {
    if (is_zero(x) || !is_finite(x)) return x;
    const Logarithm size = binary_logarithm(ieee::unpack<Real>(ieee::magnitude_of(x)),
                                            ieee::Format<Real>::fraction_bits + 10);
    const Logarithm third = {size.negative, scale(size.magnitude, UINT64_MAX / 3)};
    return copy_sign(exponentiate(third, one<Real>()), x);
}

// In these two, the last factor undoes the rounding error of u.
template <class Real>
NPS_DEVICE_OUTLINED Real logarithm_of_one_plus(Real x) {
    const Real u = one<Real>() + x;
    if (u == one<Real>() || u == ieee::infinity<Real>()) return x;
    return logarithm(u) * (x / (u - one<Real>()));
}

template <class Real>
NPS_DEVICE_OUTLINED Real exponential_less_one(Real x) {
    const Real u = exponential(x);
    if (u == one<Real>()) return x;
    if (!(absolute(x) < one<Real>())) return u - one<Real>();
    return (u - one<Real>()) * (x / logarithm(u));
}

// (e^|x| + sign * e^-|x|) / 2, from e^(|x| / 2) because e^|x| overflows before the result does.
template <class Real>
NPS_DEVICE Real mean_of_exponentials(Real x, Real sign) {
    const Real root = exponential(halve(absolute(x)));
    return halve(root) * root + halve(sign) / (root * root);
}

template <class Real>
NPS_DEVICE Real hyperbolic_sine(Real x) {
    if (!(absolute(x) < one<Real>())) return copy_sign(mean_of_exponentials(x, -one<Real>()), x);
    const Real t = exponential_less_one(absolute(x));
    return copy_sign(halve(t + t / (t + one<Real>())), x);
}

template <class Real>
NPS_DEVICE Real hyperbolic_tangent(Real x) {
    if (absolute(x) > power_of_two<Real>(5)) return copy_sign(one<Real>(), x);
    const Real t = exponential_less_one(absolute(x + x));
    return copy_sign(t / (t + power_of_two<Real>(1)), x);
}

// From here on, adding 1 to x * x changes nothing.
template <class Real>
NPS_DEVICE bool dwarfs_one(Real x) {
    return x > power_of_two<Real>(ieee::Format<Real>::fraction_bits / 2 + 2);
}

template <class Real>
NPS_DEVICE Real logarithm_of_twice(Real x) {
    return logarithm(x) + ieee::pack<Real>(false, ieee::normalize(-2, fixed_ln_2));
}

template <class Real>
NPS_DEVICE Real inverse_hyperbolic_sine(Real x) {
    const Real a = absolute(x);
    if (dwarfs_one(a)) return copy_sign(logarithm_of_twice(a), x);
    const Real root = ieee::square_root(one<Real>() + a * a);
    return copy_sign(logarithm_of_one_plus(a + a * a / (one<Real>() + root)), x);
}

template <class Real>
NPS_DEVICE Real inverse_hyperbolic_cosine(Real x) {
    if (x < one<Real>()) return ieee::nan<Real>();
    if (dwarfs_one(x)) return logarithm_of_twice(x);
    const Real t = x - one<Real>();
    return logarithm_of_one_plus(t + ieee::square_root(t * (x + one<Real>())));
}

template <class Real>
NPS_DEVICE Real inverse_hyperbolic_tangent(Real x) {
    const Real a = absolute(x);
    return copy_sign(halve(logarithm_of_one_plus((a + a) / (one<Real>() - a))), x);
}

}  // namespace nps::math
