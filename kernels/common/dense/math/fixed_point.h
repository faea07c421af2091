// Base-2 logarithms and powers in 128-bit fixed point. pow magnifies the error of its logarithm by
// the exponent, so it needs far more digits than its result has.
#pragma once

#include "kernels/common/values/ieee.h"

namespace nps::math {

inline constexpr int32_t logarithm_fraction_bits = 116;

struct Logarithm {
    bool negative;
    Word128 magnitude;
};

// In units of 2^-64.
inline constexpr uint64_t fixed_ln_2 = 0xb17217f7d1cf79ac;
inline constexpr uint64_t fixed_log10_2 = 0x4d104d427de7fbcc;

NPS_DEVICE Logarithm log2_of_e() { return {false, {0x1777d0ffda0d23a7, 0x171547652b82fe}}; }

NPS_DEVICE Logarithm log2_of_two() {
    return {false, {0, uint64_t{1} << (logarithm_fraction_bits - 64)}};
}

NPS_DEVICE Word128 add_word(Word128 a, uint64_t b) { return {a.low + b, a.high + (a.low + b < b)}; }

NPS_DEVICE Word128 negate(Word128 a) { return add_word({~a.low, ~a.high}, 1); }

// For counts from 1 to 63.
NPS_DEVICE Word128 shift_left(Word128 a, int32_t count) {
    return {a.low << count, (a.high << count) | (a.low >> (64 - count))};
}

NPS_DEVICE Word128 shift_right(Word128 a, int32_t count) {
    if (count == 0) return a;
    if (count >= 64) return {count < 128 ? a.high >> (count - 64) : 0, 0};
    return {(a.low >> count) | (a.high << (64 - count)), a.high >> count};
}

// a * b / 2^64
NPS_DEVICE Word128 scale(Word128 a, uint64_t b) {
    return add_word(ieee::multiply_wide(a.high, b), ieee::multiply_wide(a.low, b).high);
}

// Squaring doubles a logarithm, so each square shows one more of its `digits` binary places.
NPS_DEVICE_OUTLINED Logarithm binary_logarithm(ieee::Unpacked x, int32_t digits) {
    Word128 mantissa = {0, x.significand << 1};
    Word128 sum = {0, static_cast<uint64_t>(x.exponent) << (logarithm_fraction_bits - 64)};
    const int32_t last = larger(logarithm_fraction_bits - digits, 0);
    for (int32_t place = logarithm_fraction_bits - 1; place >= last; --place) {
        const uint64_t cross = ieee::multiply_wide(mantissa.high, mantissa.low).high;
        mantissa =
            add_word(add_word(ieee::multiply_wide(mantissa.high, mantissa.high), cross), cross);
        if ((mantissa.high >> 63) == 0) {
            mantissa = shift_left(mantissa, 1);
        } else if (place >= 64) {
            sum.high |= uint64_t{1} << (place - 64);
        } else {
            sum.low |= uint64_t{1} << place;
        }
    }
    return {x.exponent < 0, x.exponent < 0 ? negate(sum) : sum};
}

template <class Real>
NPS_DEVICE Real to_real(Logarithm x) {
    const Word128 bits = x.magnitude;
    if ((bits.high | bits.low) == 0) return zero<Real>();
    const int32_t dropped = bits.high == 0 ? 0 : ieee::normalize(63, bits.high).exponent;
    return ieee::pack<Real>(x.negative, ieee::normalize(62 - logarithm_fraction_bits + dropped,
                                                        shift_right(bits, dropped).low));
}

// 2^(base * y), for a logarithm that is not zero and any y but NaN.
template <class Real>
NPS_DEVICE_OUTLINED Real exponentiate(Logarithm base, Real y) {
    if (ieee::magnitude_of(y) == 0) return ieee::pack<Real>(false, ieee::normalize(62, 1));
    const ieee::Unpacked factor = ieee::unpack<Real>(ieee::magnitude_of(y));
    const bool shrinks = base.negative != ieee::sign_of(y);
    // The exponent gets 64 binary places; 12 bits before them reach beyond every format's range.
    Word128 exponent = scale(base.magnitude, factor.significand);
    const int32_t shift = factor.exponent + 66 - logarithm_fraction_bits;
    if (shift <= 0) exponent = shift_right(exponent, -shift);
    if (shift > 15 || (exponent.high >> 12) != 0) {
        return shrinks ? zero<Real>() : ieee::infinity<Real>();
    }
    if (shift > 0) exponent = shift_left(exponent, shift);
    if (shrinks) exponent = negate(exponent);

    const uint64_t natural = ieee::multiply_wide(exponent.low, fixed_ln_2).high;
    constexpr uint64_t unit = uint64_t{1} << 62;
    uint64_t series = unit;
    for (uint64_t term = sizeof(Real) == 4 ? 11 : 18; term > 0; --term) {
        series = unit + ieee::multiply_wide(series, natural).high / term;
    }
    return ieee::pack<Real>(false, ieee::normalize(static_cast<int32_t>(exponent.high), series));
}

}  // namespace nps::math
