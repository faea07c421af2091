// The SIMT threads of one block. One warp runs at a time, until all its lanes are at a barrier or
// done, and one lane at a time, until it must wait: the schedule least kind to a missing barrier.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"

namespace nps::sim {

inline constexpr uint32_t kLanes = 32;

// Where a barrier or a warp call stands in the source. A return address would not do: the host
// compiler duplicates and merges calls.
struct Site {
    const char* file;
    int line;

    NPS_ANYWHERE constexpr Site(const char* file = __builtin_FILE(), int line = __builtin_LINE())
        : file(file), line(line) {}
};

// What the lanes of a warp brought to one warp call.
struct Exchange {
    uint64_t values[kLanes];  // poison in the inactive lanes
    uint32_t active;
    uint64_t combined;
};

using Combine = uint64_t (*)(const Exchange&);

// Runs body(closure) once in each of x * y * z threads.
void run_threads(uint32_t x, uint32_t y, uint32_t z, void (*body)(void*), void* closure);

uint32_t current_lane();
void wait_at_barrier(Site site);

// Waits for the rest of the warp. `combine`, unless null, runs once for all lanes.
const Exchange& exchange(uint64_t value, Combine combine, Site site);

}  // namespace nps::sim
