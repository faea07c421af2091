// The extremes of a tile of integers, and bisections for many targets at once.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"

namespace nps::vec::planar {

class Extremes {
  public:
    __aicore__ explicit Extremes(UnifiedBuffer& ub) : lanes_(ub.take<int32_t>(kLanes)) {}

    // Scalar code waits for these.
    NPS_DEVICE int32_t least_of(const Ints& values, int32_t count) const {
        return find<false>(values, count);
    }

    NPS_DEVICE int32_t greatest_of(const Ints& values, int32_t count) const {
        return find<true>(values, count);
    }

  private:
    template <bool Greatest, class... Arguments>
    NPS_DEVICE void keep(const Ints& values, const Arguments&... extent) const {
        if constexpr (Greatest) {
            greatest(lanes_, values, lanes_, extent...);
        } else {
            least(lanes_, values, lanes_, extent...);
        }
    }

    template <bool Greatest>
    NPS_DEVICE int32_t find(const Ints& values, int32_t count) const {
        order<Event::S_V>();
        fill(lanes_, Greatest ? INT32_MIN : INT32_MAX, kLanes);
        const int32_t repeats = count / kLanes, rest = count % kLanes;
        if (repeats > 0) {
            keep<Greatest>(values, uint64_t{kLanes}, static_cast<uint8_t>(repeats),
                           AscendC::BinaryRepeatParams(1, 1, 1, 0, 8, 0));
        }
        if (rest > 0) keep<Greatest>(values[count - rest], rest);
        for (int32_t half = kLanes / 2; half >= kBlock; half /= 2) {
            if (half < count) keep<Greatest>(lanes_[half], half);
        }
        order<Event::V_S>();
        int32_t best = lanes_.GetValue(0);
        for (int32_t i = 1; i < smaller(count, kBlock); ++i) {
            best = Greatest ? larger(best, lanes_.GetValue(i)) : smaller(best, lanes_.GetValue(i));
        }
        return best;
    }

    Ints lanes_;
};

// Integers in rising order, no further than 2^30 from any target. Counts of them are in bytes, as
// `gather` takes them.
struct SortedTile {
    // Raises each of `found` to the number of keys below its target, which is at most `reach` more.
    // At least that many keys follow it.
    NPS_DEVICE void advance(const Ints& found, const Ints& targets, int32_t count,
                            int32_t reach) const {
        const Chains on{count};
        for (; reach > 0; reach /= 2) {
            const int32_t step = 4 * ((reach + 1) / 2);
            gather(met, keys, found, count, step - 4);
            on(met).is_below(targets).times(step);
            on(found).plus(met);
        }
    }

    NPS_DEVICE void count_below(const Ints& found, const Ints& targets, int32_t count) const {
        fill(found, 0, count);
        advance(found, targets, count, size);
    }

    // The same for the targets first, first + 1 and so on. Every eighth is found first, which
    // leaves few steps for the rest. All tiles reach a repeat beyond `count`; `targets` is scratch.
    NPS_DEVICE void count_below_each(const Ints& found, int32_t first, int32_t count,
                                     const Ints& targets, const Ints& places,
                                     const Extremes& extremes) const {
        const int32_t blocks = round_up(count, kBlock) / kBlock;
        Chain(targets, places, blocks + 1).left(1).plus(first);
        count_below(found, targets, blocks + 1);
        gather(met, found, places, blocks, 4);
        Chain(met, met, blocks).minus(found);
        const int32_t reach = extremes.greatest_of(met, blocks) / 4;
        at_most(met, found, 4 * (size - reach), blocks);
        AscendC::Brcb(found, met, static_cast<uint8_t>(round_up(blocks, kBlock) / kBlock), {1, 8});
        AscendC::PipeBarrier<PIPE_V>();
        Chain(targets, places, count).right(2).plus(first);
        advance(found, targets, count, reach);
    }

    Ints keys;
    int32_t size;
    Ints met;  // scratch, as long as the targets
};

}  // namespace nps::vec::planar
