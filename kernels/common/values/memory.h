// Ascend cannot load or store a struct whole, so these overloads move values field by field.
// Kernel templates find them through the namespace of the value type.
#pragma once

#include "kernels/common/values/types.h"

#ifdef NPS_ASCEND_VALUES

namespace nps {

#define NPS_MOVE_AS_BITS(Value)                                                    \
    NPS_DEVICE Value load(In<Value> array, int64_t i) {                            \
        return {load(reinterpret_cast<In<decltype(Value::bits)>>(array), i)};      \
    }                                                                              \
    NPS_DEVICE void store(Out<Value> array, int64_t i, Value value) {              \
        store(reinterpret_cast<Out<decltype(Value::bits)>>(array), i, value.bits); \
    }

#define NPS_MOVE_AS_PAIR(Value, Part, first, second)                  \
    NPS_DEVICE Value load(In<Value> array, int64_t i) {               \
        const In<Part> parts = reinterpret_cast<In<Part>>(array);     \
        return {load(parts, 2 * i), load(parts, 2 * i + 1)};          \
    }                                                                 \
    NPS_DEVICE void store(Out<Value> array, int64_t i, Value value) { \
        const Out<Part> parts = reinterpret_cast<Out<Part>>(array);   \
        store(parts, 2 * i, value.first);                             \
        store(parts, 2 * i + 1, value.second);                        \
    }

NPS_MOVE_AS_BITS(Bool)
NPS_MOVE_AS_BITS(Half)
NPS_MOVE_AS_BITS(BFloat16)
NPS_MOVE_AS_BITS(SoftDouble)
NPS_MOVE_AS_PAIR(Complex<float>, float, real, imag)
NPS_MOVE_AS_PAIR(Complex<SoftDouble>, SoftDouble, real, imag)
NPS_MOVE_AS_PAIR(Word128, uint64_t, low, high)
NPS_MOVE_AS_PAIR(Word256, Word128, low, high)

#undef NPS_MOVE_AS_BITS
#undef NPS_MOVE_AS_PAIR

#ifdef NPS_ASCEND950

// The same for a block's shared memory. These have names of their own because the host compiler
// sees no address space to overload on.
template <class T>
NPS_DEVICE T load_ub(__ubuf__ const T* array, int64_t i) {
    if constexpr (std::is_arithmetic_v<T>) {
        return load(array, i);
    } else if constexpr (is_complex<T>) {
        return {load_ub(&array[i].real, 0), load_ub(&array[i].imag, 0)};
    } else if constexpr (sizeof(T) > sizeof(uint64_t)) {
        return {load_ub(&array[i].low, 0), load_ub(&array[i].high, 0)};
    } else {
        return {load(&array[i].bits, 0)};
    }
}

template <class T>
NPS_DEVICE void store_ub(__ubuf__ T* array, int64_t i, T value) {
    if constexpr (std::is_arithmetic_v<T>) {
        store(array, i, value);
    } else if constexpr (is_complex<T>) {
        store_ub(&array[i].real, 0, value.real);
        store_ub(&array[i].imag, 0, value.imag);
    } else if constexpr (sizeof(T) > sizeof(uint64_t)) {
        store_ub(&array[i].low, 0, value.low);
        store_ub(&array[i].high, 0, value.high);
    } else {
        store(&array[i].bits, 0, value.bits);
    }
}

#endif

}  // namespace nps

#endif
