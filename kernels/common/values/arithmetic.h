// Arithmetic and ordering with NumPy's semantics, under one name for every value type.
#pragma once

#include "kernels/common/values/float16.h"
#include "kernels/common/values/soft_double.h"

namespace nps {

// Unsigned, and too wide for promotion to int, so that overflow wraps.
template <class Integer>
using Wrapping = std::conditional_t<sizeof(Integer) <= 4, uint32_t, uint64_t>;

template <class T>
NPS_DEVICE bool is_zero(T value) {
    if constexpr (is_bool<T>) {
        return value.bits == 0;
    } else if constexpr (is_float16<T>) {
        return (value.bits & 0x7fff) == 0;
    } else if constexpr (is_complex<T>) {
        return is_zero(value.real) && is_zero(value.imag);
    } else if constexpr (std::is_same_v<T, SoftDouble>) {
        return ieee::magnitude_of(value) == 0;
    } else {
        return value == 0;
    }
}

template <class T>
NPS_DEVICE bool is_nan(T value) {
    if constexpr (is_bool<T> || is_integer<T>) {
        return false;
    } else if constexpr (is_complex<T>) {
        return is_nan(value.real) || is_nan(value.imag);
    } else {
        return widen(value) != widen(value);
    }
}

template <class T>
NPS_DEVICE T add(T a, T b) {
    if constexpr (is_bool<T>) {
        return {(a.bits | b.bits) != 0};
    } else if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        return {a.real + b.real, a.imag + b.imag};
    } else {
        return narrow<T>(widen(a) + widen(b));
    }
}

// For Bool this is exclusive or, as in SciPy.
template <class T>
NPS_DEVICE T subtract(T a, T b) {
    if constexpr (is_bool<T>) {
        return {is_zero(a) != is_zero(b)};
    } else if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        return {a.real - b.real, a.imag - b.imag};
    } else {
        return narrow<T>(widen(a) - widen(b));
    }
}

template <class T>
NPS_DEVICE T multiply(T a, T b) {
    if constexpr (is_bool<T>) {
        return {static_cast<uint8_t>((a.bits != 0) & (b.bits != 0))};
    } else if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
    } else {
        return narrow<T>(widen(a) * widen(b));
    }
}

template <class T>
NPS_DEVICE bool equal(T a, T b) {
    if constexpr (is_bool<T>) {
        return is_zero(a) == is_zero(b);
    } else if constexpr (is_complex<T>) {
        return a.real == b.real && a.imag == b.imag;
    } else {
        return widen(a) == widen(b);
    }
}

// Complex numbers order by real part, then imaginary part. Any NaN makes it false.
template <class T>
NPS_DEVICE bool less(T a, T b) {
    if constexpr (is_bool<T>) {
        return is_zero(a) && !is_zero(b);
    } else if constexpr (is_complex<T>) {
        return (a.real < b.real && !is_nan(a.imag) && !is_nan(b.imag)) ||
               (a.real == b.real && a.imag < b.imag);
    } else {
        return widen(a) < widen(b);
    }
}

// A NaN wins, the first if both are.
template <class T>
NPS_DEVICE T maximum(T a, T b) {
    return less(a, b) || (is_nan(b) && !is_nan(a)) ? b : a;
}

template <class T>
NPS_DEVICE T minimum(T a, T b) {
    return less(b, a) || (is_nan(b) && !is_nan(a)) ? b : a;
}

}  // namespace nps
