#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "src/sim/chip.h"

namespace nps::sim {

// The one source of scheduling choices, so that a seed repeats a whole run.
inline uint64_t random_bits() {
    static std::mt19937_64 generator(chip().seed);
    return generator();
}

// Fills `order` with a permutation of 0 .. count - 1. std::shuffle differs between libraries.
inline void draw_order(uint32_t* order, uint32_t count) {
    std::iota(order, order + count, 0);
    for (uint32_t left = count; left > 1; --left) {
        std::swap(order[left - 1], order[random_bits() % left]);
    }
}

}  // namespace nps::sim
