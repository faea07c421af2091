// Rounding, remainders and lengths for float and SoftDouble. The 910B's scalar unit has no maths
// library, so this folder builds one from the four operations and integers.
#pragma once

#include "kernels/common/values/convert.h"

namespace nps::math {

// For exponents of normal numbers.
template <class Real>
NPS_DEVICE Real power_of_two(int32_t exponent) {
    using F = ieee::Format<Real>;
    return ieee::with_sign<Real>(false, static_cast<uint64_t>(exponent + F::bias)
                                            << F::fraction_bits);
}

template <class Real>
NPS_DEVICE Real one() {
    return power_of_two<Real>(0);
}

template <class Real>
NPS_DEVICE Real halve(Real x) {
    return x * power_of_two<Real>(-1);
}

template <class Real>
NPS_DEVICE Real copy_sign(Real x, Real sign) {
    return ieee::with_sign<Real>(ieee::sign_of(sign), ieee::magnitude_of(x));
}

template <class Real>
NPS_DEVICE Real absolute(Real x) {
    return ieee::with_sign<Real>(false, ieee::magnitude_of(x));
}

template <class Real>
NPS_DEVICE bool is_finite(Real x) {
    return ieee::magnitude_of(x) < ieee::Format<Real>::infinity;
}

template <class Real>
NPS_DEVICE bool is_infinite(Real x) {
    return ieee::magnitude_of(x) == ieee::Format<Real>::infinity;
}

template <class Real>
NPS_DEVICE Real round_toward_zero(Real x) {
    using F = ieee::Format<Real>;
    const uint64_t magnitude = ieee::magnitude_of(x);
    const int32_t exponent = static_cast<int32_t>(magnitude >> F::fraction_bits) - F::bias;
    if (exponent >= F::fraction_bits) return x;
    const uint64_t whole = exponent < 0 ? 0 : magnitude & ~((F::hidden_bit - 1) >> exponent);
    return ieee::with_sign<Real>(ieee::sign_of(x), whole);
}

template <class Real>
NPS_DEVICE Real round_down(Real x) {
    const Real whole = round_toward_zero(x);
    return x < whole ? whole - one<Real>() : whole;
}

template <class Real>
NPS_DEVICE Real round_to_even(Real x) {
    const Real first_without_fraction = power_of_two<Real>(ieee::Format<Real>::fraction_bits);
    if (!(absolute(x) < first_without_fraction)) return x;
    return copy_sign((absolute(x) + first_without_fraction) - first_without_fraction, x);
}

// C's fmod: exact, with the sign of `a`.
template <class Real>
NPS_DEVICE_OUTLINED Real truncated_remainder(Real a, Real b) {
    if (!is_finite(a) || is_nan(b) || ieee::magnitude_of(b) == 0) return ieee::nan<Real>();
    if (ieee::magnitude_of(a) < ieee::magnitude_of(b)) return a;
    constexpr int32_t spare = 62 - ieee::Format<Real>::fraction_bits;
    const ieee::Unpacked x = ieee::unpack<Real>(ieee::magnitude_of(a));
    const ieee::Unpacked y = ieee::unpack<Real>(ieee::magnitude_of(b));
    const uint64_t divisor = y.significand >> spare;
    uint64_t rest = (x.significand >> spare) % divisor;
    for (int32_t gap = x.exponent - y.exponent; gap > 0; gap -= spare) {
        rest = (rest << smaller(gap, spare)) % divisor;
    }
    if (rest == 0) return copy_sign(zero<Real>(), a);
    return ieee::pack<Real>(ieee::sign_of(a), ieee::normalize(y.exponent, rest << spare));
}

// Python's %: with the sign of `b`.
template <class Real>
NPS_DEVICE Real floored_remainder(Real a, Real b) {
    const Real rest = truncated_remainder(a, b);
    if (is_zero(rest)) return copy_sign(rest, b);
    return ieee::sign_of(rest) == ieee::sign_of(b) ? rest : rest + b;
}

// Python's //, which agrees with % where the floor of a rounded a / b would not.
template <class Real>
NPS_DEVICE Real floored_quotient(Real a, Real b) {
    if (is_zero(b)) return a / b;
    const Real rest = truncated_remainder(a, b);
    Real quotient = (a - rest) / b;
    if (!is_zero(rest) && ieee::sign_of(rest) != ieee::sign_of(b))
        quotient = quotient - one<Real>();
    if (is_zero(quotient)) return copy_sign(quotient, a / b);
    const Real whole = round_down(quotient);
    return quotient - whole > power_of_two<Real>(-1) ? whole + one<Real>() : whole;
}

template <class Real>
NPS_DEVICE_OUTLINED Real hypotenuse(Real a, Real b) {
    if (is_infinite(a) || is_infinite(b)) return ieee::infinity<Real>();
    // Far from 1, scale so that the squares neither overflow nor underflow.
    constexpr int32_t range = ieee::Format<Real>::bias;
    const Real longest = larger(absolute(a), absolute(b));
    int32_t shift = 0;
    if (longest > power_of_two<Real>(range / 3)) shift = -(3 * range / 4);
    if (longest < power_of_two<Real>(-range / 3)) shift = 3 * range / 4;
    const Real x = a * power_of_two<Real>(shift);
    const Real y = b * power_of_two<Real>(shift);
    return ieee::square_root(x * x + y * y) * power_of_two<Real>(-shift);
}

}  // namespace nps::math
