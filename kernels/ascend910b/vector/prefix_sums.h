// A tile of int32 in one core's UB, which doubling steps turn into its running sums.
#pragma once

#include "kernels/ascend910b/vector/steps.h"

namespace nps::vec {

class PrefixSums {
  public:
    __aicore__ PrefixSums(UnifiedBuffer& ub, int32_t count)
        : padded_(ub.take<int32_t>(kBlock + count)) {
        fill(padded_, 0, kBlock);
    }

    NPS_DEVICE Ints values() const { return padded_[kBlock]; }
    NPS_DEVICE Ints zeros() const { return padded_; }

    // Each step adds the values `distance` back. Operands start on blocks, so the three shortest
    // distances take a gather.
    NPS_DEVICE void accumulate(const Ints& places, const Ints& scratch, int32_t count) const {
        const Ints sums = values();
        for (int32_t distance = 1; distance < count; distance *= 2) {
            if (distance < kBlock) {
                gather(scratch, padded_, places, count, 4 * (kBlock - distance));
                plus(sums, sums, scratch, count);
            } else {
                copy(scratch, sums, count - distance);
                plus(sums[distance], sums[distance], scratch, count - distance);
            }
        }
    }

  private:
    Ints padded_;
};

}  // namespace nps::vec
