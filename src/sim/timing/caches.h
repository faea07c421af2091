// Where global memory is found: in a core's own cache, in the L2 that all share, or in HBM.
#pragma once

#include <algorithm>
#include <cstdint>

#include "src/sim/timing/constants.h"

namespace nps::sim::timing {

// Which lines a core's cache holds, each set in order of last use.
class CoreCache {
  public:
    void reset(uint32_t lines) {
        sets_ = lines / kCacheWays;
        std::fill_n(tags_, lines, 0);
    }

    // Brings the line in, and says whether it was there.
    bool hits(uint64_t line) {
        uint64_t* const set = set_of(line);
        uint64_t pushed = line;
        for (int way = 0; way < kCacheWays; ++way) {
            std::swap(pushed, set[way]);
            if (pushed == line) return true;
        }
        return false;
    }

  private:
    // The model's allocations all start alike, so the upper bits move each to a set of its own.
    uint64_t* set_of(uint64_t line) {
        return tags_ + static_cast<uint32_t>(line + (line >> 29) * 40503) % sets_ * kCacheWays;
    }

    uint64_t tags_[kLargestSimtCache / kSector];
    uint32_t sets_;
};

// The bytes of the sectors that an access touches.
inline uint64_t sector_bytes(const void* address, uint64_t bytes) {
    const uint64_t lead = reinterpret_cast<uintptr_t>(address) % kSector;
    return (lead + bytes + kSector - 1) / kSector * kSector;
}

// Returns the share of it that comes from HBM.
Range read_l2(const void* address, uint64_t bytes);
void write_l2(const void* address, uint64_t bytes);
void bypass_l2(const void* address, uint64_t bytes);
void atomic_in_l2(const void* address);

// An allocation's new contents are not in L2.
void forget_lines(const void* allocation);
void forget_all_lines();

void start_l2_launch(int64_t blocks);
void start_l2_block();

// The seconds for which a launch needs what its cores share.
struct SharedTimes {
    Range hbm;
    Range l2;
    Range atomics;
};

SharedTimes finish_l2_launch();

}  // namespace nps::sim::timing
