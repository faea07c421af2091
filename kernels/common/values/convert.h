// convert<To>(value): NumPy's astype between any two value types that Ascend has.
#pragma once

#include "kernels/common/values/values.h"

namespace nps {
namespace conversion {

// Ascend converts floats only to and from signed integers.
template <class Integer>
NPS_DEVICE float to_float(Integer value) {
    if constexpr (std::is_same_v<Integer, uint64_t>) {
        if (value >> 63) {
            return 2.0f *
                   static_cast<float>(static_cast<int64_t>(ieee::shift_right_sticky(value, 1)));
        }
    }
    using Signed = std::conditional_t<sizeof(Integer) < 4 || std::is_same_v<Integer, int32_t>,
                                      int32_t, int64_t>;
    return static_cast<float>(static_cast<Signed>(value));
}

template <class Integer>
NPS_DEVICE SoftDouble to_soft_double(Integer value) {
    if (value == 0) return zero<SoftDouble>();
    const uint64_t bits = static_cast<uint64_t>(value);
    const bool negative = std::is_signed_v<Integer> && (bits >> 63) != 0;
    return ieee::pack<SoftDouble>(negative, ieee::normalize(62, negative ? 0 - bits : bits));
}

// Truncates. NumPy leaves NaN and overflow undefined; they give what x86-64 gives, the lowest value
// of the register that the conversion uses.
template <class Integer, class Real>
NPS_DEVICE Integer to_integer(Real value) {
    constexpr int32_t register_bits =
        sizeof(Integer) < 4 || std::is_same_v<Integer, int32_t> ? 32 : 64;
    const uint64_t magnitude = ieee::magnitude_of(value);
    if (magnitude == 0) return 0;
    const bool negative = ieee::sign_of(value);
    const ieee::Unpacked number = ieee::unpack<Real>(magnitude);
    if (number.exponent < 0) return 0;
    if (std::is_same_v<Integer, uint64_t> && number.exponent == 63 && !negative) {
        return static_cast<Integer>(number.significand << 1);
    }
    if (number.exponent >= register_bits - 1) {
        return static_cast<Integer>(uint64_t{1} << (register_bits - 1));
    }
    const uint64_t whole = number.significand >> (62 - number.exponent);
    return static_cast<Integer>(negative ? 0 - whole : whole);
}

}  // namespace conversion

template <class To, class From>
NPS_DEVICE To convert(From value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (is_bool<To>) {
        return {!is_zero(value)};
    } else if constexpr (is_bool<From>) {
        return convert<To>(is_zero(value) ? 0 : 1);
    } else if constexpr (is_complex<To> && is_complex<From>) {
        return {convert<decltype(To::real)>(value.real), convert<decltype(To::real)>(value.imag)};
    } else if constexpr (is_complex<To>) {
        return {convert<decltype(To::real)>(value), zero<decltype(To::real)>()};
    } else if constexpr (is_complex<From>) {
        return convert<To>(value.real);
    } else if constexpr (is_float16<From>) {
        return convert<To>(widen(value));
    } else if constexpr (std::is_same_v<To, Half> && std::is_same_v<From, SoftDouble>) {
        return ieee::reformat<Half>(value);  // going through float would round twice
    } else if constexpr (is_float16<To>) {
        return narrow<To>(convert<float>(value));
    } else if constexpr (is_integer<To> && is_integer<From>) {
        return static_cast<To>(value);
    } else if constexpr (is_integer<To>) {
        return conversion::to_integer<To>(value);
    } else if constexpr (!is_integer<From>) {
        return ieee::reformat<To>(value);
    } else if constexpr (std::is_same_v<To, float>) {
        return conversion::to_float(value);
    } else {
        return conversion::to_soft_double(value);
    }
}

}  // namespace nps
