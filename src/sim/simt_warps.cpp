#include <algorithm>

#include "simt_api/device_warp_functions.h"
#include "src/sim/failure.h"
#include "src/sim/tensor/operands.h"

using namespace nps::sim;

namespace {

// The lane that `lane` reads. One that would look outside its group reads itself.
uint32_t asc_shfl_source(uint32_t lane, int32_t source, uint32_t width) {
    return (lane & -width) | (source & (width - 1));
}

uint32_t asc_shfl_up_source(uint32_t lane, uint32_t delta, uint32_t width) {
    return delta <= (lane & (width - 1)) ? lane - delta : lane;
}

uint32_t asc_shfl_xor_source(uint32_t lane, int32_t mask, uint32_t width) {
    const uint32_t source = lane ^ mask;
    return source <= (lane | (width - 1)) ? source : lane;
}

uint32_t checked_width(int32_t width) {
    if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
        fail("a shuffle's width must be a power of two up to 32, not %d", width);
    }
    return width;
}

uint64_t gather_votes(const Exchange& lanes) {
    uint32_t votes = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) votes |= (lanes.values[lane] & 1) << lane;
    return votes & lanes.active;
}

uint64_t find_greatest(const Exchange& lanes) {
    int32_t greatest = INT32_MIN;
    for (uint32_t left = lanes.active; left != 0; left &= left - 1) {
        greatest = std::max(greatest, from_word<int32_t>(lanes.values[__builtin_ctz(left)]));
    }
    return to_word(greatest);
}

}  // namespace

uint32_t asc_ballot(int32_t predicate, Site site) {
    return exchange(predicate != 0, gather_votes, site).combined;
}

int32_t asc_reduce_max(int32_t value, Site site) {
    return from_word<int32_t>(exchange(to_word(value), find_greatest, site).combined);
}

#define NPS_DEFINE_SHUFFLE(T, name, Lane)                                                  \
    T name(T value, Lane lane, int32_t width, Site site) {                                 \
        const uint32_t source = name##_source(current_lane(), lane, checked_width(width)); \
        return from_word<T>(exchange(to_word(value), nullptr, site).values[source]);       \
    }

NPS_SHUFFLES(NPS_DEFINE_SHUFFLE)
