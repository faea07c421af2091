#pragma once

#include <cstdint>

namespace nps {

// What a simulator counted in one launch. A core's work is the bytes that it read and wrote, in
// global memory and on chip.
struct KernelCounts {
    int64_t copy_bytes = 0;
    int64_t scalar_bytes = 0;
    int64_t busiest_core_work = 0;
    double mean_core_work = 0;
};

// Gives a launch's counts, first running the queue up to it if need be.
class CountSource {
  public:
    virtual ~CountSource() = default;
    virtual KernelCounts counts() noexcept = 0;
};

}  // namespace nps
