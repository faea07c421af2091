#pragma once

#include <cstdint>

#include "simt_api/common_functions.h"

__simt_callee__ uint32_t asc_ballot(int32_t predicate, nps::sim::Site site = {});
__simt_callee__ int32_t asc_reduce_max(int32_t value, nps::sim::Site site = {});

#define NPS_DECLARE_SHUFFLE(T, name, Lane) \
    __simt_callee__ T name(T value, Lane lane, int32_t width = warpSize, nps::sim::Site site = {});

#define NPS_SHUFFLES_OF(each, T) \
    each(T, asc_shfl, int32_t) each(T, asc_shfl_up, uint32_t) each(T, asc_shfl_xor, int32_t)

#define NPS_SHUFFLES(each)          \
    NPS_SHUFFLES_OF(each, int32_t)  \
    NPS_SHUFFLES_OF(each, uint32_t) \
    NPS_SHUFFLES_OF(each, int64_t)  \
    NPS_SHUFFLES_OF(each, uint64_t) \
    NPS_SHUFFLES_OF(each, float)

NPS_SHUFFLES(NPS_DECLARE_SHUFFLE)
