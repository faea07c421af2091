// What passes between the lanes of a warp. All 32 of them must make each of these calls together.
#pragma once

#include "kernels/ascend950/block.h"
#include "kernels/common/values/values.h"

namespace nps {

// The `value` of another lane, for any value type.
template <class T>
NPS_DEVICE T from_lane(T value, int32_t lane) {
    if constexpr (is_complex<T>) {
        return {from_lane(value.real, lane), from_lane(value.imag, lane)};
    } else if constexpr (!std::is_arithmetic_v<T>) {
        return {from_lane(value.bits, lane)};
    } else if constexpr (sizeof(T) < sizeof(int32_t)) {
        return static_cast<T>(asc_shfl(static_cast<int32_t>(value), lane));
    } else {
        return asc_shfl(value, lane);
    }
}

NPS_DEVICE Segment from_lane(Segment segment, int32_t lane) {
    return {from_lane(segment.begin, lane), from_lane(segment.end, lane)};
}

template <class T>
NPS_DEVICE T load_for_warp(In<T> array, int64_t i) {
    return from_lane(lane_rank() == 0 ? load(array, i) : T{0}, 0);
}

// A set of lanes is a word with a bit for each.
NPS_DEVICE uint32_t earlier_lanes() { return (1u << lane_rank()) - 1; }
NPS_DEVICE uint32_t later_lanes() { return ~1u << lane_rank(); }

// -1 for the empty set.
NPS_DEVICE int32_t first_lane(uint32_t lanes) { return __ffs(static_cast<int32_t>(lanes)) - 1; }

// Of the lanes that take part, those whose `value` has the same lowest `bits` as this one's.
NPS_DEVICE uint32_t lanes_alike(bool takes_part, int32_t value, int32_t bits) {
    uint32_t alike = asc_ballot(takes_part);
    for (int32_t bit = 0; bit < bits; ++bit) {
        const bool is_set = (value >> bit & 1) != 0;
        const uint32_t votes = asc_ballot(is_set);
        alike &= is_set ? votes : ~votes;
    }
    return takes_part ? alike : 0;
}

}  // namespace nps
