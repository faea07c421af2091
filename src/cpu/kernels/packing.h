// Lists of positions: making one from a mask of lanes, by table, and going through one.
#pragma once

#include <type_traits>

#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN

// For each mask, the numbers of its lanes in order.
struct PackingTables {
    alignas(32) int32_t lanes[256][8] = {};
    alignas(32) int32_t halves[16][8] = {};  // of four lanes of 64 bits
    alignas(16) uint16_t short_lanes[256][8] = {};
    uint8_t counts[256] = {};

    constexpr PackingTables() {
        for (int mask = 0; mask < 256; ++mask) {
            for (int lane = 0; lane < 8; ++lane) {
                if (!(mask >> lane & 1)) continue;
                lanes[mask][counts[mask]] = short_lanes[mask][counts[mask]] = lane;
                ++counts[mask];
            }
        }
        for (int mask = 0; mask < 16; ++mask)
            for (int i = 0; i < 8; ++i) halves[mask][i] = 2 * lanes[mask][i / 2] + i % 2;
    }
};

inline constexpr PackingTables packing;

NPS_DEVICE int count_of(uint8_t mask) {
#ifdef NPS_AVX2
    return __builtin_popcount(mask);
#else
    return packing.counts[mask];
#endif
}

// A bit for each lane of a comparison's result.
NPS_DEVICE unsigned mask_of(Vector<int32_t> truths) {
#ifdef NPS_AVX2
    return _mm256_movemask_ps(__m256(truths));
#else
    return reduce_lanes(truths & Vector<int32_t>{1, 2, 4, 8}, [](auto a, auto b) { return a | b; });
#endif
}

// Lane i is from[lanes[i]], for a vector's worth of each.
NPS_DEVICE Vector<int32_t> pick_lanes(const int32_t* from, const int32_t* lanes) {
#ifdef NPS_AVX2
    return Vector<int32_t>(
        _mm256_permutevar8x32_epi32(__m256i(load_vector(from)), __m256i(load_vector(lanes))));
#else
    return Vector<int32_t>{from[lanes[0]], from[lanes[1]], from[lanes[2]], from[lanes[3]]};
#endif
}

// Calls body(positions[i], i), with the positions loaded a few at a time. Where a load may not pass
// a store whose address is unknown, as on many virtual machines, that shortens the wait for each.
template <class Position, class Body>
NPS_DEVICE void for_each_position(const Position* positions, int64_t count, Body body) {
    constexpr int together = 6;
    int64_t i = 0;
    for (; i + together <= count; i += together) {
        uint64_t held[together];
        for (int k = 0; k < together; ++k)
            held[k] = std::make_unsigned_t<Position>(positions[i + k]);
        for (int k = 0; k < together; ++k) body(held[k], i + k);
    }
    for (; i < count; ++i) body(std::make_unsigned_t<Position>(positions[i]), i);
}

NPS_ISA_END
