// The chip has no scatter. But where the targets rise, one MrgSort with the numbers 0, 1, 2... does
// its job, at two elements a cycle.
#pragma once

#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

// `marks` are places that never fall, from 0 to 4 * numbers, and together with the numbers they fit
// the workspace's room. A result shares no tile with an operand.
class Interleaver {
  public:
    __aicore__ Interleaver(UnifiedBuffer& ub, const Workspace& space)
        : space_(space), numbers_(ub.take<float>(2 * space.room)) {
        plus_scalar(space.spare(0), space.places, kFirstKey, space.room);
        Sorter::make_records(numbers_, space.spare(0), space.places, space.room);
    }

    // The places of the numbers in order, with payloads[i] put in just before place marks[i].
    NPS_DEVICE void interleave(const Ints& to, const Ints& marks, const Ints& payloads,
                               int32_t count, int32_t numbers) const {
        if (count == 0) return copy(to, space_.places, numbers);
        if (numbers == 0) return copy(to, payloads, count);
        merge(to, keys_of(marks, count), payloads, count, numbers);
    }

    // to[j] is the place of the first mark beyond number j: four times how many are not.
    NPS_DEVICE void rank(const Ints& to, const Ints& marks, int32_t count, int32_t numbers) const {
        if (count == 0) return fill(to, 0, numbers);
        const Ints keys = keys_of(marks, count), merged = space_.spare(0);
        merge(merged, keys, keys, count, numbers);
        // Of the payloads, only the keys are negative.
        shift_right(merged, merged, 31, count + numbers);
        space_.mask.mark_equal(merged, 0, count + numbers);
        space_.mask.compress(to, space_.places, count + numbers);
        minus(to, to, space_.places, numbers);
    }

  private:
    NPS_DEVICE Ints keys_of(const Ints& marks, int32_t count) const {
        const int32_t last_group = (count - 1) / Sorter::kGroup * Sorter::kGroup;
        fill(space_.spare(2)[last_group], kPadKey, Sorter::kGroup);
        plus_scalar(space_.spare(2), marks, kFirstKey, count);
        return space_.spare(2);
    }

    NPS_DEVICE void merge(const Ints& to, const Ints& keys, const Ints& payloads, int32_t count,
                          int32_t numbers) const {
        const Floats own = view<float>(space_.spare(0)), merged = view<float>(space_.spare(2));
        Sorter::make_records(own, keys, payloads, round_up(count, Sorter::kGroup));
        const uint16_t lengths[4] = {static_cast<uint16_t>(count), static_cast<uint16_t>(numbers)};
        AscendC::MrgSort(merged, AscendC::MrgSortSrcList<float>(own, numbers_, own, own),
                         AscendC::MrgSort4Info(lengths, false, 0b11, 1));
        AscendC::PipeBarrier<PIPE_V>();
        constexpr uint8_t kEverySecond = 2;
        uint64_t kept = 0;
        AscendC::GatherMask(view<float>(to), merged, kEverySecond, true,
                            static_cast<uint32_t>(2 * (count + numbers)), {1, 1, 0, 0}, kept);
        AscendC::PipeBarrier<PIPE_V>();
    }

    const Workspace& space_;
    Floats numbers_;
};

}  // namespace nps::vec
