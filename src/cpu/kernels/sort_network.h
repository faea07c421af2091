// A bitonic sort of int32 keys in vector registers. It has no branch that depends on a key, so it
// beats other sorts up to a few hundred keys. A position in a key's low bits makes it stable.
#pragma once

#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN
namespace network {

using Keys = Vector<int32_t>;
constexpr int lanes = lanes_of<int32_t>;
constexpr int tile_vectors = 8;
constexpr int tile = tile_vectors * lanes;

template <int bits>
struct UpperFromSecond {
    static constexpr int of(int lane, int count) {
        return lane > (lane ^ bits) ? lane + count : lane;
    }
};

template <int bits>
NPS_DEVICE Keys order_lanes(Keys keys) {
    const Keys partners = swap_lanes<bits>(keys);
    return shuffle<UpperFromSecond<bits>>(lesser_lanes(keys, partners),
                                          greater_lanes(keys, partners));
}

NPS_DEVICE void order(Keys& low, Keys& high) {
    const Keys least = lesser_lanes(low, high);
    high = greater_lanes(low, high);
    low = least;
}

// The first step of a merge. `high` stays reversed, which keeps its half bitonic.
NPS_DEVICE void order_mirrored(Keys& low, Keys& high) {
    high = swap_lanes<lanes - 1>(high);
    order(low, high);
}

// Sorts a bitonic sequence.
template <int vectors>
NPS_DEVICE void finish_merge(Keys* keys) {
    if constexpr (vectors == 1) {
        if constexpr (lanes == 8) *keys = order_lanes<4 % lanes>(*keys);
        *keys = order_lanes<1>(order_lanes<2>(*keys));
    } else {
        for (int v = 0; v < vectors / 2; ++v) order(keys[v], keys[v + vectors / 2]);
        finish_merge<vectors / 2>(keys);
        finish_merge<vectors / 2>(keys + vectors / 2);
    }
}

template <int vectors>
NPS_DEVICE void sort_registers(Keys* keys) {
    if constexpr (vectors == 1) {
        *keys = order_lanes<1>(order_lanes<3>(order_lanes<1>(*keys)));
        if constexpr (lanes == 8)
            *keys = order_lanes<1>(order_lanes<2>(order_lanes<7 % lanes>(*keys)));
    } else {
        sort_registers<vectors / 2>(keys);
        sort_registers<vectors / 2>(keys + vectors / 2);
        for (int v = 0; v < vectors / 2; ++v) order_mirrored(keys[v], keys[vectors - 1 - v]);
        finish_merge<vectors / 2>(keys);
        finish_merge<vectors / 2>(keys + vectors / 2);
    }
}

// Sorts the first `count` keys of these vectors, and fills the rest with INT32_MAX.
template <int vectors>
NPS_DEVICE void sort_padded(int32_t* keys, int count) {
    Keys held[vectors];
    for (int v = 0; v < vectors; ++v) {
        held[v] = lane_numbers() < count - v * lanes ? load_vector(keys + v * lanes)
                                                     : splat<int32_t>(INT32_MAX);
    }
    sort_registers<vectors>(held);
    for (int v = 0; v < vectors; ++v) store_vector(keys + v * lanes, held[v]);
}

// A comparison with a tile past the end would move nothing, so it is left out.
inline void sort_tiles(int32_t* keys, int count) {
    for (int at = 0; at < count; at += tile) sort_padded<tile_vectors>(keys + at, count - at);
    const int end = (count + tile - 1) / tile * tile;
    const auto order_across = [&](int distance, int partner_bits, auto compare) {
        for (int high_at = distance; high_at < end; high_at = (high_at + lanes) | distance) {
            Keys low = load_vector(keys + (high_at ^ partner_bits));
            Keys high = load_vector(keys + high_at);
            compare(low, high);
            store_vector(keys + (high_at ^ partner_bits), low);
            store_vector(keys + high_at, high);
        }
    };
    for (int run = tile; run < end; run *= 2) {
        order_across(run, 2 * run - lanes, [](Keys& low, Keys& high) {
            order_mirrored(low, high);
            high = swap_lanes<lanes - 1>(high);
        });
        for (int distance = run / 2; distance >= tile; distance /= 2)
            order_across(distance, distance, [](Keys& low, Keys& high) { order(low, high); });
        for (int at = 0; at < end; at += tile) {
            Keys held[tile_vectors];
            for (int v = 0; v < tile_vectors; ++v) held[v] = load_vector(keys + at + v * lanes);
            finish_merge<tile_vectors>(held);
            for (int v = 0; v < tile_vectors; ++v) store_vector(keys + at + v * lanes, held[v]);
        }
    }
}

inline void sort_several_vectors(int32_t* keys, int count) {
    if (count <= 2 * lanes) return sort_padded<2>(keys, count);
    if (count <= 4 * lanes) return sort_padded<4>(keys, count);
    sort_tiles(keys, count);
}

}  // namespace network

// `keys` must have room for `count` rounded up to a multiple of 64; that room is overwritten.
NPS_DEVICE void sort_keys(int32_t* keys, int count) {
    if (count <= network::lanes) return network::sort_padded<1>(keys, count);
    network::sort_several_vectors(keys, count);
}

NPS_ISA_END
