// UB has atomics on 32-bit types only. Each call returns the old value. The chip's float atomics
// are left out: their order, and so their rounding, would vary from run to run.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"

#define NPS_INTEGER_ATOMICS(each, space, T)                                                     \
    each(space, T, asc_atomic_add) each(space, T, asc_atomic_max) each(space, T, asc_atomic_or) \
        each##_CAS(space, T)

#define NPS_NARROW_ATOMICS(each, space)       \
    NPS_INTEGER_ATOMICS(each, space, int32_t) \
    NPS_INTEGER_ATOMICS(each, space, uint32_t)

#define NPS_GLOBAL_ATOMICS(each)               \
    NPS_NARROW_ATOMICS(each, __gm__)           \
    NPS_INTEGER_ATOMICS(each, __gm__, int64_t) \
    NPS_INTEGER_ATOMICS(each, __gm__, uint64_t)

#define NPS_DECLARE_ATOMIC(space, T, name) __simt_callee__ T name(space T* address, T value);
#define NPS_DECLARE_ATOMIC_CAS(space, T) \
    __simt_callee__ T asc_atomic_cas(space T* address, T expected, T value);

NPS_GLOBAL_ATOMICS(NPS_DECLARE_ATOMIC)
NPS_NARROW_ATOMICS(NPS_DECLARE_ATOMIC, __ubuf__)
