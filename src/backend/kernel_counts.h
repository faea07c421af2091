#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace nps {

// What a simulator counted in one launch. A core's work is the bytes that it read and wrote, in
// global memory and on chip.
struct KernelCounts {
    int64_t copy_bytes = 0;
    int64_t scalar_bytes = 0;
    int64_t busiest_core_work = 0;
    double mean_core_work = 0;
};

// A modelled quantity, at the optimistic, typical and pessimistic constants.
struct Range {
    double low = 0;
    double typical = 0;
    double high = 0;
};

// What a simulator's timing model gives one launch, copy or wait, in seconds.
struct ModelledStep {
    Range host;
    Range start;  // on the device, whatever the size of the work
    Range work;
    bool waits = false;  // the host's time begins when the device is idle
    const char* bound = "";
    std::vector<std::pair<const char*, double>> loads = {};  // how long each resource is busy
};

// Gives a launch's counts and time, first running the queue up to it if need be.
class CountSource {
  public:
    virtual ~CountSource() = default;
    virtual KernelCounts counts() noexcept = 0;
    virtual ModelledStep step() noexcept = 0;
};

}  // namespace nps
