// Built with -fwrapv: integer sums wrap, as on the chip.
#include <algorithm>
#include <cstring>

#include "simt_api/device_warp_functions.h"
#include "src/sim/failure.h"

using namespace nps::sim;

namespace {

template <class T>
uint64_t to_word(T value) {
    uint64_t word = 0;
    std::memcpy(&word, &value, sizeof value);
    return word;
}

template <class T>
T from_word(uint64_t word) {
    T value;
    std::memcpy(&value, &word, sizeof value);
    return value;
}

// The lane that `lane` reads. One that would look outside its group reads itself.
uint32_t asc_shfl_source(uint32_t lane, int32_t source, uint32_t width) {
    return (lane & -width) | (source & (width - 1));
}

uint32_t asc_shfl_up_source(uint32_t lane, uint32_t delta, uint32_t width) {
    return delta <= (lane & (width - 1)) ? lane - delta : lane;
}

uint32_t asc_shfl_down_source(uint32_t lane, uint32_t delta, uint32_t width) {
    return delta < width - (lane & (width - 1)) ? lane + delta : lane;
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

constexpr auto asc_reduce_add_step = [](auto a, auto b) { return a + b; };
constexpr auto asc_reduce_max_step = [](auto a, auto b) { return std::max(a, b); };
constexpr auto asc_reduce_min_step = [](auto a, auto b) { return std::min(a, b); };

template <class T, auto& step>
uint64_t reduce_lanes(const Exchange& lanes) {
    uint32_t left = lanes.active;
    T result = from_word<T>(lanes.values[__builtin_ctz(left)]);
    while ((left &= left - 1) != 0) {
        result = step(result, from_word<T>(lanes.values[__builtin_ctz(left)]));
    }
    return to_word(result);
}

const Exchange& vote(int32_t predicate, Site site) {
    constexpr Combine gather_votes = [](const Exchange& lanes) -> uint64_t {
        uint32_t votes = 0;
        for (uint32_t lane = 0; lane < kLanes; ++lane) votes |= (lanes.values[lane] & 1) << lane;
        return votes & lanes.active;
    };
    return exchange(predicate != 0, gather_votes, site);
}

}  // namespace

uint32_t asc_ballot(int32_t predicate, Site site) { return vote(predicate, site).combined; }
int32_t asc_any(int32_t predicate, Site site) { return vote(predicate, site).combined != 0; }
int32_t asc_all(int32_t predicate, Site site) { return vote(!predicate, site).combined == 0; }
uint32_t asc_activemask(Site site) { return exchange(0, nullptr, site).active; }

#define NPS_DEFINE_SHUFFLE(T, name, Lane)                                                  \
    T name(T value, Lane lane, int32_t width, Site site) {                                 \
        const uint32_t source = name##_source(current_lane(), lane, checked_width(width)); \
        return from_word<T>(exchange(to_word(value), nullptr, site).values[source]);       \
    }

#define NPS_DEFINE_REDUCTION(T, name)                                               \
    T name(T value, Site site) {                                                    \
        return from_word<T>(                                                        \
            exchange(to_word(value), reduce_lanes<T, name##_step>, site).combined); \
    }

NPS_SHUFFLES(NPS_DEFINE_SHUFFLE)
NPS_REDUCTIONS(NPS_DEFINE_REDUCTION)
