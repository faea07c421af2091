// Taking IEEE 754 binary numbers apart and rounding them back together, on integers.
#pragma once

#include "kernels/common/values/types.h"

namespace nps::ieee {

template <class Storage, int FractionBits>
struct Layout {
    using Bits = Storage;
    static constexpr int fraction_bits = FractionBits;
    static constexpr int sign_shift = 8 * sizeof(Storage) - 1;
    static constexpr int bias = (1 << (sign_shift - FractionBits - 1)) - 1;
    static constexpr uint64_t sign = uint64_t{1} << sign_shift;
    static constexpr uint64_t hidden_bit = uint64_t{1} << FractionBits;
    static constexpr uint64_t infinity = sign - hidden_bit;
    static constexpr uint64_t quiet_nan = infinity | (hidden_bit >> 1);
};

template <class T>
struct Format;
template <>
struct Format<Half> : Layout<uint16_t, 10> {};
template <>
struct Format<float> : Layout<uint32_t, 23> {};
template <>
struct Format<SoftDouble> : Layout<uint64_t, 52> {};

template <class T>
NPS_DEVICE uint64_t bits_of(T value) {
    return bit_cast<typename Format<T>::Bits>(value);
}

template <class T>
NPS_DEVICE uint64_t magnitude_of(T value) {
    return bits_of(value) & (Format<T>::sign - 1);
}

template <class T>
NPS_DEVICE bool sign_of(T value) {
    return (bits_of(value) & Format<T>::sign) != 0;
}

template <class T>
NPS_DEVICE T with_sign(bool negative, uint64_t magnitude) {
    return bit_cast<T>(
        static_cast<typename Format<T>::Bits>(magnitude | (negative ? Format<T>::sign : 0)));
}

template <class T>
NPS_DEVICE T nan() {
    return with_sign<T>(false, Format<T>::quiet_nan);
}

template <class T>
NPS_DEVICE T infinity(bool negative = false) {
    return with_sign<T>(negative, Format<T>::infinity);
}

// A positive number, significand * 2^(exponent - 62), whose leading one is bit 62. Bit 0 is also
// set when anything below it was dropped, which is all that rounding needs to know.
struct Unpacked {
    int32_t exponent;
    uint64_t significand;
};

NPS_DEVICE uint64_t shift_right_sticky(uint64_t value, int32_t count) {
    if (count >= 64) return value != 0;
    return (value >> count) | ((value & ((uint64_t{1} << count) - 1)) != 0);
}

// Of value * 2^(exponent - 62), for any value but zero.
NPS_DEVICE Unpacked normalize(int32_t exponent, uint64_t value) {
    if (value >> 63) return {exponent + 1, shift_right_sticky(value, 1)};
    if (value >> 62) return {exponent, value};
    if (value >> 61) return {exponent - 1, value << 1};
    for (int32_t step = 32; step > 0; step >>= 1) {
        if ((value >> (63 - step)) == 0) {
            value <<= step;
            exponent -= step;
        }
    }
    return {exponent, value};
}

// For a finite magnitude other than zero.
template <class T>
NPS_DEVICE Unpacked unpack(uint64_t magnitude) {
    NPS_INSTRUCTIONS(15);
    using F = Format<T>;
    const int32_t field = static_cast<int32_t>(magnitude >> F::fraction_bits);
    const uint64_t fraction = (magnitude & (F::hidden_bit - 1)) << (62 - F::fraction_bits);
    if (field == 0) return normalize(1 - F::bias, fraction);
    return {field - F::bias, fraction | (uint64_t{1} << 62)};
}

// Rounds to nearest, ties to even.
template <class T>
NPS_DEVICE T pack(bool negative, Unpacked number) {
    NPS_INSTRUCTIONS(30);
    using F = Format<T>;
    constexpr int dropped = 62 - F::fraction_bits;
    if (number.exponent > F::bias) return infinity<T>(negative);
    int32_t field = number.exponent + F::bias;
    uint64_t significand = number.significand;
    if (field < 1) {
        significand = shift_right_sticky(significand, 1 - field);
        field = 1;
    }
    significand += (uint64_t{1} << (dropped - 1)) - 1 + ((significand >> dropped) & 1);
    // The leading one, and a carry out of it, add themselves to the exponent field.
    return with_sign<T>(negative, (static_cast<uint64_t>(field - 1) << F::fraction_bits) +
                                      (significand >> dropped));
}

template <class To, class From>
NPS_DEVICE To reformat(From value) {
    const uint64_t magnitude = magnitude_of(value);
    const bool negative = sign_of(value);
    if (magnitude == 0) return with_sign<To>(negative, 0);
    if (magnitude == Format<From>::infinity) return infinity<To>(negative);
    if (magnitude > Format<From>::infinity) {
        const uint64_t payload = magnitude << (64 - Format<From>::fraction_bits);
        return with_sign<To>(negative,
                             Format<To>::quiet_nan | (payload >> (64 - Format<To>::fraction_bits)));
    }
    return pack<To>(negative, unpack<From>(magnitude));
}

// Correctly rounded, one bit of the root a step.
template <class T>
NPS_DEVICE_OUTLINED T square_root(T value) {
    using F = Format<T>;
    const uint64_t magnitude = magnitude_of(value);
    if (magnitude == 0) return value;
    if (sign_of(value) || magnitude > F::infinity) return nan<T>();
    if (magnitude == F::infinity) return value;
    const Unpacked number = unpack<T>(magnitude);
    const int32_t odd = number.exponent & 1;
    constexpr int steps = F::fraction_bits + 2;
    NPS_INSTRUCTIONS(8 * steps);
    uint64_t digits = number.significand << odd;
    uint64_t root = 0;
    uint64_t remainder = 0;
    for (int step = 0; step < steps; ++step) {
        remainder = (remainder << 2) | (digits >> 62);
        digits <<= 2;
        const uint64_t trial = (root << 2) | 1;
        const uint64_t fits = remainder >= trial;
        remainder -= trial & (0 - fits);
        root = (root << 1) | fits;
    }
    return pack<T>(false, {(number.exponent - odd) / 2, (root << (63 - steps)) | (remainder != 0)});
}

NPS_DEVICE Word128 multiply_wide(uint64_t a, uint64_t b) {
    constexpr uint64_t mask = 0xffffffff;
    const uint64_t low = (a & mask) * (b & mask);
    const uint64_t first = (a >> 32) * (b & mask) + (low >> 32);
    const uint64_t second = (a & mask) * (b >> 32) + (first & mask);
    return {(second << 32) | (low & mask), (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)};
}

}  // namespace nps::ieee
