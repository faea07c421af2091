// Where integers in UB stand: positions among segments, by one merge, and a tile between its ends.
#pragma once

#include "kernels/ascend910b/vector/sorter.h"

namespace nps::vec {

// The words of `work` that `find_owners` needs.
NPS_DEVICE int32_t owners_work(int32_t segments, int32_t count) {
    return 4 * (round_up(segments, kLanes) + round_up(count, kLanes));
}

// For each position below `count`, the place of its segment: four times the number of `ends` at or
// before it. There are at most 4,095 of either. The ends do not fall, and lie in [0, 2^26).
// `places` reaches twice `count`, and like `mask` covers the positions and ends together.
// Unlike an Interleaver, this keeps nothing in UB between calls.
NPS_DEVICE void find_owners(const Ints& owners, const Ints& ends, int32_t segments, int32_t count,
                            const Ints& places, const Ints& work, const Mask& mask) {
    const int32_t half = owners_work(segments, count) / 2, both = segments + count;
    const Ints positions = work, bounds = work[2 * round_up(count, kLanes)], merged = work[half];
    // As sort records, position p has the key 8p + 8 and an end e has 8e + 4.
    plus_scalar(positions, places, kFirstKey + 8, 2 * count);
    shift_left(merged, ends, 3, segments);
    plus_scalar(merged, merged, kFirstKey + 4, segments);
    cast(view<int64_t>(bounds), merged, AscendC::RoundMode::CAST_NONE, segments);

    const uint16_t lengths[4] = {static_cast<uint16_t>(count), static_cast<uint16_t>(segments)};
    const Floats first = view<float>(positions), second = view<float>(bounds);
    AscendC::MrgSort(view<float>(merged),
                     AscendC::MrgSortSrcList<float>(first, second, first, first),
                     AscendC::MrgSort4Info(lengths, false, 3, 1));
    AscendC::PipeBarrier<PIPE_V>();

    const Tile<uint32_t> keys = view<uint32_t>(work);
    uint64_t kept = 0;
    AscendC::GatherMask(keys, view<uint32_t>(merged), uint8_t{1}, true,
                        static_cast<uint32_t>(2 * both), {1, 1, 0, 0}, kept);
    AscendC::PipeBarrier<PIPE_V>();
    shift_left(keys, keys, 29u, both);
    mask.mark_equal(work, 0, both);
    mask.compress(owners, places, both);
    minus(owners, owners, places, count);
}

// From the least of `lows` to the greatest of `highs`. It spoils both.
NPS_DEVICE Segment hull(const Ints& lows, const Ints& highs, int32_t count) {
    while (count > kBlock) {
        const int32_t kept = round_up((count + 1) / 2, kBlock);
        AscendC::Min(lows, lows, lows[kept], count - kept);
        greatest(highs, highs, highs[kept], count - kept);
        count = kept;
    }
    order<Event::V_S>();
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t i = 0; i < count; ++i) {
        low = smaller(low, lows.GetValue(i));
        high = larger(high, highs.GetValue(i));
    }
    order<Event::S_V>();
    return {low, high};
}

}  // namespace nps::vec
