// Stacks that take turns on one host thread. swapcontext makes a system call for each switch,
// which is a hundred times too slow for a switch per thread per shuffle.
#pragma once

#include <cstddef>

namespace nps::sim {

// A suspended stack: its stack pointer, under which the callee-saved registers lie.
using Context = void*;

// A context that calls `entry` on stack number `stack`; whatever was suspended there is forgotten.
// `entry` never returns. Switch to the context before starting another.
Context start_context(size_t stack, void (*entry)());

// Saves the running context in `suspended`, and returns when something resumes that.
void switch_context(Context* suspended, Context resumed);

}  // namespace nps::sim
