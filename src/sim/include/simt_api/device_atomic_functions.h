// UB has atomics on 32-bit types only. Each call returns the old value.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"

#define NPS_INTEGER_ATOMICS(each, space, T) \
    NPS_NUMERIC_ATOMICS(each, space, T)     \
    each(space, T, asc_atomic_and) each(space, T, asc_atomic_or) each(space, T, asc_atomic_xor)

#define NPS_NUMERIC_ATOMICS(each, space, T)                                                      \
    each(space, T, asc_atomic_add) each(space, T, asc_atomic_sub) each(space, T, asc_atomic_max) \
        each(space, T, asc_atomic_min) each(space, T, asc_atomic_exch) each##_CAS(space, T)

#define NPS_NARROW_ATOMICS(each, space)        \
    NPS_INTEGER_ATOMICS(each, space, int32_t)  \
    NPS_INTEGER_ATOMICS(each, space, uint32_t) \
    NPS_NUMERIC_ATOMICS(each, space, float)

#define NPS_GLOBAL_ATOMICS(each)               \
    NPS_NARROW_ATOMICS(each, __gm__)           \
    NPS_INTEGER_ATOMICS(each, __gm__, int64_t) \
    NPS_INTEGER_ATOMICS(each, __gm__, uint64_t)

#define NPS_DECLARE_ATOMIC(space, T, name) __simt_callee__ T name(space T* address, T value);
#define NPS_DECLARE_ATOMIC_CAS(space, T) \
    __simt_callee__ T asc_atomic_cas(space T* address, T expected, T value);

NPS_GLOBAL_ATOMICS(NPS_DECLARE_ATOMIC)
NPS_NARROW_ATOMICS(NPS_DECLARE_ATOMIC, __ubuf__)
