// A bitonic sort of int32 keys in vector registers. It has no branch that depends on a key, so it
// beats other sorts up to a thousand keys. A position in a key's low bits makes it stable.
#pragma once

#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN
namespace network {

using Keys = Vector<int32_t>;
constexpr int lanes = lanes_of<int32_t>;
constexpr int most_keys = 1024;

template <int bits>
struct UpperFromSecond {
    static constexpr int of(int lane, int count) {
        return lane > (lane ^ bits) ? lane + count : lane;
    }
};

template <int bits>
NPS_DEVICE Keys order_lanes(Keys keys) {
    const Keys partners = swap_lanes<bits>(keys);
    const Keys low = lesser_lanes(keys, partners), high = greater_lanes(keys, partners);
#ifdef NPS_AVX2
    // GCC would take a slower shuffle.
    if constexpr (bits >= 4) return Keys(_mm256_blend_epi32(__m256i(low), __m256i(high), 0xf0));
#endif
    return shuffle<UpperFromSecond<bits>>(low, high);
}

NPS_DEVICE void order(Keys& low, Keys& high) {
    const Keys least = lesser_lanes(low, high);
    high = greater_lanes(low, high);
    low = least;
}

// The first `count` lanes, followed by keys that sort last.
NPS_DEVICE Keys padded(Keys keys, int count) {
    return lane_numbers() < count ? keys : splat<int32_t>(INT32_MAX);
}

NPS_DEVICE Keys sorted(Keys keys) {
    keys = order_lanes<1>(order_lanes<3>(order_lanes<1>(keys)));
    if constexpr (lanes == 8) keys = order_lanes<1>(order_lanes<2>(order_lanes<7 % lanes>(keys)));
    return keys;
}

// Sorts each vector by itself. There is room for `count` rounded up to a multiple of the lanes.
void sort_each(Keys* vectors, int count);

// For more keys than a vector holds.
void sort_vectors(int32_t* keys, int count);

}  // namespace network

// `keys` must have room for `most_keys`, which may be overwritten.
NPS_DEVICE void sort_keys(int32_t* keys, int count) {
    if (count > network::lanes) return network::sort_vectors(keys, count);
    store_vector(keys, network::sorted(network::padded(load_vector(keys), count)));
}

NPS_ISA_END
