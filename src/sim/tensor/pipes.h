// The pipes of the running block, and which of their instructions are known to have finished.
//
// The model executes each instruction at once, but keeps a vector clock for each pipe that only
// events and barriers advance. Two accesses to the same bytes, one of them a write, must be ordered
// by those clocks.
#pragma once

#include <cstdint>

#include "src/sim/tensor/api/sync.h"

namespace nps::sim {

// The place of an instruction among those of its pipe, from 1. Zero is before all of them.
using Time = uint32_t;

struct Instruction {
    const char* name;
    pipe_t pipe;
    Time time;
    const Time* finished;  // for each pipe, the last instruction that is done before this starts
};

extern Instruction instruction;

// Vector and Cube cores are separate, and a kernel runs on one kind.
enum class Unit : uint8_t { unknown, vector, cube };

Unit unit_in_use();
void use_unit(Unit unit, const char* user);

// Makes a new instruction the current one.
void issue(const char* name, pipe_t pipe);

inline bool is_finished(pipe_t pipe, Time time) {
    return time <= instruction.finished[pipe] || (pipe == PIPE_S && instruction.pipe == PIPE_S);
}

// `verb` is what the current instruction does to `place`, and `earlier` what `pipe` did.
[[noreturn]] void fail_unordered(const char* verb, const char* place, const char* earlier,
                                 pipe_t pipe);

// These fail in the name of the current instruction.
void require_range(const char* parameter, int64_t value, int64_t least, int64_t most);
void require_modelled(bool modelled, const char* feature);

// Orders the current instruction before the later ones of its pipe, as the chip does for some.
void order_own_pipe();

void reset_pipes();

// Fails if the block leaves a flag set or an instruction in flight.
void check_pipes_idle();

}  // namespace nps::sim
