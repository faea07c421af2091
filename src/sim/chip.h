#pragma once

#include <cstddef>
#include <cstdint>

#include "src/sim/timing/constants.h"

namespace nps::sim {

inline constexpr size_t kLargestRegion = size_t{1} << 35;

// The chip that this copy of the model imitates. __NPU_ARCH__ picks the family; the variables
// NPSPARSE_SIM_CORES, _L2, _MEMORY, _SEED and _SOC adjust it.
struct Chip {
    const char* soc_name;
    int64_t architecture;
    int64_t vector_cores;
    int64_t cube_cores;
    size_t dynamic_ub_bytes;  // the most of the unified buffer that a launch may ask for
    size_t memory_bytes;
    uint64_t seed;
    timing::Card card;
};

// Throws Failure when one of the variables is not a usable number.
const Chip& chip();

// The whole model runs under one lock, so the running block's state is global.
struct Core {
    int64_t block;
    int64_t blocks;
    bool in_threads;  // inside a SIMT function
};

inline Core core;

}  // namespace nps::sim
