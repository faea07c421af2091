// Ascend cannot load or store a struct whole, so these overloads move values field by field.
// Kernel templates find them through the namespace of the value type.
#pragma once

#include "kernels/common/values/types.h"

#ifdef NPS_ASCEND_VALUES

namespace nps {

// A load keeps the constness of its pointer, by which the 910B tells what it may cache.
#define NPS_LOAD_BITS(SPACE, Value)                                              \
    NPS_DEVICE Value load(SPACE Value* array, int64_t i) {                       \
        return {load(reinterpret_cast<SPACE decltype(Value::bits)*>(array), i)}; \
    }

#define NPS_LOAD_PAIR(SPACE, Value, Part)                         \
    NPS_DEVICE Value load(SPACE Value* array, int64_t i) {        \
        SPACE Part* parts = reinterpret_cast<SPACE Part*>(array); \
        return {load(parts, 2 * i), load(parts, 2 * i + 1)};      \
    }

#define NPS_MOVE_AS_BITS(SPACE, Value)                                               \
    NPS_LOAD_BITS(SPACE, Value)                                                      \
    NPS_LOAD_BITS(SPACE const, Value)                                                \
    NPS_DEVICE void store(SPACE Value* array, int64_t i, Value value) {              \
        store(reinterpret_cast<SPACE decltype(Value::bits)*>(array), i, value.bits); \
    }

#define NPS_MOVE_AS_PAIR(SPACE, Value, Part, first, second)             \
    NPS_LOAD_PAIR(SPACE, Value, Part)                                   \
    NPS_LOAD_PAIR(SPACE const, Value, Part)                             \
    NPS_DEVICE void store(SPACE Value* array, int64_t i, Value value) { \
        SPACE Part* parts = reinterpret_cast<SPACE Part*>(array);       \
        store(parts, 2 * i, value.first);                               \
        store(parts, 2 * i + 1, value.second);                          \
    }

// clang-format off
#define NPS_MOVE_VALUES(SPACE)                                           \
    NPS_MOVE_AS_BITS(SPACE, Bool)                                        \
    NPS_MOVE_AS_BITS(SPACE, Half)                                        \
    NPS_MOVE_AS_BITS(SPACE, BFloat16)                                    \
    NPS_MOVE_AS_BITS(SPACE, SoftDouble)                                  \
    NPS_MOVE_AS_PAIR(SPACE, Complex<float>, float, real, imag)           \
    NPS_MOVE_AS_PAIR(SPACE, Complex<SoftDouble>, SoftDouble, real, imag) \
    NPS_MOVE_AS_PAIR(SPACE, Word128, uint64_t, low, high)                \
    NPS_MOVE_AS_PAIR(SPACE, Word256, Word128, low, high)
// clang-format on

NPS_MOVE_VALUES(NPS_GM)

#ifdef NPS_UB_OVERLOADS
NPS_MOVE_VALUES(__ubuf__)
#endif

#undef NPS_LOAD_BITS
#undef NPS_LOAD_PAIR
#undef NPS_MOVE_AS_BITS
#undef NPS_MOVE_AS_PAIR
#undef NPS_MOVE_VALUES

}  // namespace nps

#endif
