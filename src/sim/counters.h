// What kernels move, in bytes read or written. These are counts, and say nothing about time.
#pragma once

#include <cstdint>
#include <vector>

#include "src/backend/kernel_counts.h"

namespace nps::sim {

// Of the running block.
struct Traffic {
    uint64_t copied;   // global memory, by copy engines
    uint64_t scalar;   // global memory, by scalar code and threads
    uint64_t on_chip;  // the core's own buffers, by anything
};

extern __attribute__((visibility("hidden"))) Traffic traffic;

// Deals the blocks of a launch in order, each to the core that has had the least work.
KernelCounts count_launch(const std::vector<Traffic>& blocks, int64_t cores);

}  // namespace nps::sim
