// The time on each pipe of the running block, in cycles from its start.
//
// Scalar code issues every instruction into its pipe's queue. The instruction starts when the pipe
// is free, occupies it for its work, and is finished a latency later. Flags and barriers wait for
// what is finished.
#pragma once

#include <cstdint>

#include "src/sim/tensor/api/sync.h"
#include "src/sim/timing/constants.h"
#include "src/sim/timing/hooks.h"

namespace nps::sim {
inline constexpr int kPipes = PIPE_ALL;
}

namespace nps::sim::timing {

// Queues a new instruction. Fails if the last one touched a buffer and was given no cost.
void issue(const char* name, pipe_t pipe);

// Adds to the current instruction's work. On the scalar pipe nothing is left to finish later.
void occupy(const Range& work);

// One contiguous run of the current copy.
void burst(const void* address, uint64_t bytes, Use use, bool past_l2);

// The current scalar instruction's access to global memory.
void scalar_access(const void* address, Use use, bool cached);
void data_barrier();

// Flags are numbered below kFlags.
inline constexpr int kFlags = kPipes * kPipes * 8;
void set_flag(pipe_t source, int flag);
void wait_flag(pipe_t target, int flag);
void barrier(pipe_t pipe);

// Scalar code takes a register that the current instruction sets.
void await_result();

struct BlockTime {
    Range cycles;
    double busy[kPipes];  // at the typical constants

    // Scalar loads are timed as if L2 had them. The first block to run here would otherwise wait
    // for every line that the blocks fetch between them.
    uint64_t scalar_requests;
    Range stalls_on_hbm;
};

void start_clocks();
BlockTime stop_clocks();

}  // namespace nps::sim::timing
