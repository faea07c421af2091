// Tensors as the model's instructions take them, with the element type as a value.
#pragma once

#include <cstdint>
#include <type_traits>

#include "src/sim/half.h"
#include "src/sim/markers.h"

namespace AscendC {
enum class TPosition : uint8_t { GM, A1, A2, B1, B2, CO1, VECIN, VECOUT, VECCALC };
}

namespace nps::sim {

enum class Scalar : uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32 };

template <class T>
struct ScalarOf {
    static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool>, "no tensor holds this type");
    static constexpr auto value = Scalar(2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
};

template <>
struct ScalarOf<half> : std::integral_constant<Scalar, Scalar::f16> {};
template <>
struct ScalarOf<bfloat16_t> : std::integral_constant<Scalar, Scalar::bf16> {};
template <>
struct ScalarOf<float> : std::integral_constant<Scalar, Scalar::f32> {};

// Bytes [begin, end) of an on-chip buffer. A tensor that was never given memory is at GM.
struct Local {
    AscendC::TPosition position;
    Scalar type;
    int64_t begin;
    int64_t end;
};

struct Global {
    __gm__ uint8_t* address;
    Scalar type;
    bool past_l2;
};

// A scalar operand travels as the low bytes of a word.
template <class T>
__aicore__ inline uint64_t to_word(T value) {
    uint64_t word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
}

template <class T>
__aicore__ inline T from_word(uint64_t word) {
    T value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

}  // namespace nps::sim
