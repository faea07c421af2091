// Elements of a type that is known only at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "src/sim/tensor/operands.h"

namespace nps::sim {

constexpr int64_t width_of(Scalar type) {
    if (type == Scalar::f32) return 4;
    return type >= Scalar::f16 ? 2 : 1 << static_cast<int>(type) / 2;
}

constexpr bool is_float(Scalar type) { return type >= Scalar::f16; }

// Each width has its own branch, since a copy of variable length would be a library call.
inline uint64_t load_word(const void* from, int64_t width) {
    uint64_t word = 0;
    if (width == 1) std::memcpy(&word, from, 1);
    if (width == 2) std::memcpy(&word, from, 2);
    if (width == 4) std::memcpy(&word, from, 4);
    if (width == 8) std::memcpy(&word, from, 8);
    return word;
}

inline void store_word(void* to, int64_t width, uint64_t word) {
    if (width == 1) std::memcpy(to, &word, 1);
    if (width == 2) std::memcpy(to, &word, 2);
    if (width == 4) std::memcpy(to, &word, 4);
    if (width == 8) std::memcpy(to, &word, 8);
}

const char* name_of(Scalar type);

// Fails, in the name of the current instruction, unless `type` is one of `supported`.
void require_type(Scalar type, std::initializer_list<Scalar> supported);

// Floats are computed as float, which rounds each basic operation on 16-bit ones correctly, and
// integers as int64, which encoding truncates.
void decode(Scalar type, const void* elements, float* values, int64_t count);
void decode(Scalar type, const void* elements, int64_t* values, int64_t count);
void encode(Scalar type, const float* values, void* elements, int64_t count);
void encode(Scalar type, const int64_t* values, void* elements, int64_t count);

}  // namespace nps::sim
