// The value types of kernels. Each has the size and layout of the NumPy dtype that it stands for.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/kernel.h"

#if defined(NPS_ASCEND950) || defined(NPS_ASCEND910B)
#define NPS_ASCEND_VALUES
// Inlining the long routines at every use would multiply build time and code size.
#define NPS_DEVICE_OUTLINED __attribute__((noinline)) NPS_DEVICE
#else
#define NPS_DEVICE_OUTLINED NPS_DEVICE
#endif

// Tells the simulator's timing model of work that it cannot see: about this many instructions.
#ifdef NPS_SIMULATED
// The simulator's kernel_operator.h declares the counter.
#define NPS_INSTRUCTIONS(count) (::nps::sim::timing::software_instructions += (count))
#else
#define NPS_INSTRUCTIONS(count)
#endif

namespace nps {

// Any byte but zero is true, since NumPy lets users view arbitrary bytes as bool.
struct Bool {
    uint8_t bits;
};

struct Half {
    uint16_t bits;
};

struct BFloat16 {
    uint16_t bits;
};

// IEEE 754 binary64 computed on integers: neither Ascend chip has double arithmetic.
struct SoftDouble {
    uint64_t bits;
};

#ifdef NPS_ASCEND_VALUES
using Float64 = SoftDouble;
#else
using Float64 = double;
#endif

template <class Real>
struct Complex {
    Real real;
    Real imag;
};

// For kernels that move values without looking at them.
struct Word128 {
    uint64_t low;
    uint64_t high;
};

struct Word256 {
    Word128 low;
    Word128 high;
};

template <class T>
inline constexpr bool is_bool = std::is_same_v<T, Bool>;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T>;

template <class T>
inline constexpr bool is_float16 = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

// The floating-point types that have arithmetic operators.
template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, SoftDouble>;

template <class T>
inline constexpr bool is_complex = false;

template <class Real>
inline constexpr bool is_complex<Complex<Real>> = true;

template <class T>
using Accumulator = std::conditional_t<is_float16<T>, float, T>;

template <class T>
NPS_DEVICE T zero() {
    return T{};
}

// Device code has no memcpy; both host compilers and bisheng define punning through a union.
template <class To, class From>
NPS_DEVICE To bit_cast(From value) {
    static_assert(sizeof(To) == sizeof(From));
    union {
        From from;
        To to;
    } pun = {value};
    return pun.to;
}

}  // namespace nps
