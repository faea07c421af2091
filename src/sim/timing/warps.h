// The time of a SIMT function. Lanes run one after another here, so the accesses that they make
// together on a chip are found by number: each lane's k-th load from an array is one instruction.
//
// From one barrier to the next, a block takes as long as its core needs for all warps' instructions
// and memory requests, or as its slowest warp needs when it waits for each of its own.
#pragma once

#include <cstddef>

namespace nps::sim::timing {

void start_simt_cache(size_t dynamic_ub_bytes);

// The scheduler's steps, innermost first. A stretch is what a warp does between two warp calls.
void finish_lane();
void finish_stretch();
void finish_warp();
void finish_phase();

void start_threads();
void finish_threads();

}  // namespace nps::sim::timing
