// Conversions between the 16-bit floats and float, in which all their arithmetic is done.
#pragma once

#include "kernels/common/values/types.h"

#ifndef NPS_ASCEND_VALUES
#if defined(__aarch64__) || (defined(__F16C__) && defined(__clang__))
#define NPS_HARDWARE_HALF __fp16
#elif defined(__F16C__) && defined(__FLT16_MANT_DIG__)
#define NPS_HARDWARE_HALF _Float16
#endif
#endif

namespace nps {

#ifdef NPS_HARDWARE_HALF

NPS_DEVICE float widen(Half value) {
    NPS_HARDWARE_HALF native;
    __builtin_memcpy(&native, &value, sizeof value);
    return native;
}

NPS_DEVICE Half round_to_half(float value) {
    const NPS_HARDWARE_HALF native = static_cast<NPS_HARDWARE_HALF>(value);
    Half result;
    __builtin_memcpy(&result, &native, sizeof result);
    return result;
}

#else

// What separates the exponent biases of float and Half, in the place of float's exponent.
inline constexpr uint32_t half_rebias = (127 - 15) << 23;

// Masks instead of branches, so that loops over these two vectorise.
NPS_DEVICE uint32_t blend(bool condition, uint32_t if_true, uint32_t if_false) {
    const uint32_t mask = 0u - static_cast<uint32_t>(condition);
    return (if_true & mask) | (if_false & ~mask);
}

// No step makes a subnormal float, which the 950 may flush to zero.
NPS_DEVICE float widen(Half value) {
    const int32_t magnitude = value.bits & 0x7fff;
    const uint32_t sign = static_cast<uint32_t>(value.bits & 0x8000) << 16;
    const uint32_t normal = (static_cast<uint32_t>(magnitude) << 13) +
                            blend(magnitude >= 0x7c00, 2 * half_rebias, half_rebias);
    const uint32_t subnormal = bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
    return bit_cast<float>(sign | blend(magnitude < 0x400, subnormal, normal));
}

NPS_DEVICE Half round_to_half(float value) {
    const uint32_t bits = bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    const uint32_t normal = (magnitude - half_rebias + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    // The last place of 0.5f is worth Half's smallest subnormal, so the addition does the rounding.
    const uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
    const uint32_t special =
        blend(magnitude > 0x7f800000, 0x7e00 | ((magnitude >> 13) & 0x3ff), 0x7c00);
    const uint32_t finite = blend(magnitude < 0x38800000, subnormal, normal);
    return {static_cast<uint16_t>(((bits >> 16) & 0x8000) |
                                  blend(magnitude < 0x47800000, finite, special))};
}

#endif

NPS_DEVICE float widen(BFloat16 value) {
    return bit_cast<float>(static_cast<uint32_t>(value.bits) << 16);
}

NPS_DEVICE BFloat16 round_to_bfloat16(float value) {
    const uint32_t bits = bit_cast<uint32_t>(value);
    const uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
    const bool nan = (bits & 0x7fffffff) > 0x7f800000;
    return {static_cast<uint16_t>((nan ? bits | 0x400000 : rounded) >> 16)};
}

template <class T>
NPS_DEVICE T widen(T value) {
    return value;
}

// Rounds to nearest, ties to even.
template <class T>
NPS_DEVICE T narrow(Accumulator<T> value) {
    if constexpr (std::is_same_v<T, Half>) {
        return round_to_half(value);
    } else if constexpr (std::is_same_v<T, BFloat16>) {
        return round_to_bfloat16(value);
    } else {
        return value;
    }
}

}  // namespace nps
