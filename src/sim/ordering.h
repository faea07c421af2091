// Which accesses to global memory are ordered. A stream orders its own tasks, an event orders two
// streams, and a wait orders the host after what it waited for. Two accesses to one allocation
// must be ordered if either is a write, whichever happened to run first.
#pragma once

#include <cstdint>
#include <vector>

#include "src/sim/memory.h"

namespace nps::sim {

// How many tasks of each stream come before something. The host's own accesses count as stream 0.
struct Progress {
    uint64_t operator[](size_t stream) const { return stream < tasks.size() ? tasks[stream] : 0; }
    void add_task(size_t stream);
    void join(const Progress& other);

    std::vector<uint64_t> tasks;
};

// A task, or an access by the host.
struct Actor {
    size_t stream;
    Progress progress;  // its own place included
};

// What the host has seen finish.
Progress& host_progress();

// The task that touch_global() speaks for, until the next one starts.
void start_task(const Actor& task, int card);

// Checks an access by the host, which `what` names, and notes it down.
void touch_from_host(const void* pointer, Direction access, const char* what);

void forget_accesses(const void* allocation);

}  // namespace nps::sim
