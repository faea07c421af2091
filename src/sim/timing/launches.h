// The time of a whole launch, and of the runtime's other work, for the profile that is being taken.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "src/backend/kernel_counts.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim::timing {

// Times the blocks of one launch, or does nothing if it is not `timed`.
class LaunchTimer {
  public:
    LaunchTimer(bool timed, int64_t blocks);
    ~LaunchTimer() { active = false; }

    void start_block(size_t dynamic_ub_bytes);
    void finish_block(int64_t block);
    ModelledStep finish(int64_t cores);

  private:
    std::vector<BlockTime> blocks_;
};

// These add a step to the calling thread's profile. The first says whether there is one.
bool note_launch(std::shared_ptr<CountSource> launch);
void note_copy(size_t bytes, bool from_device, bool to_device);
void note_wait();

}  // namespace nps::sim::timing
