// Stacks that take turns on one host thread. swapcontext makes a system call for each switch,
// which is a hundred times too slow for a switch per thread per shuffle.
#pragma once

#include <cstddef>

namespace nps::sim {

// A suspended stack: its stack pointer, under which the callee-saved registers lie.
using Context = void*;

// A context that calls `entry`, which never returns, on stack number `stack`. Whatever was
// suspended on that stack is forgotten.
Context start_context(size_t stack, void (*entry)());

extern "C" __attribute__((visibility("hidden"))) void nps_switch_context(Context* suspended,
                                                                         Context resumed);

}  // namespace nps::sim
