// The part of the timing model that is inlined into kernels.
#pragma once

#include <cstdint>

namespace nps::sim::timing {

// Whether the running launch was queued inside a profile. No other is timed.
extern __attribute__((visibility("hidden"))) bool active;

// What the running scalar code or thread has spent on software floating point, and not yet paid.
extern __attribute__((visibility("hidden"))) uint64_t software_instructions;

enum class Use : uint8_t { load, store, atomic };

void thread_access(const void* address, Use use);

}  // namespace nps::sim::timing
