// Runs of equal indices within a row, for kernels that walk a matrix by warps. The lane that holds
// a run's first entry adds the others, from left to right.
#pragma once

#include "kernels/ascend950/warp_rows.h"

namespace nps {

// What a lane finds at its entry.
struct Run {
    bool starts;
    int64_t index;
    int64_t most_end;  // the run ends here, unless the index changes before
};

// For a whole warp, whose lanes have neighbouring entries. Only where some index repeats does it
// matter in which rows they lie.
NPS_DEVICE Run run_at(const IndptrRows& matrix, const WarpRows<IndptrRows>& walk,
                      AnyIndices indices, int64_t entry) {
    const bool is_own = entry < walk.end;
    const int64_t index = is_own ? indices.at(entry) : 0;
    const int64_t below = asc_shfl_up(index, 1);
    const bool repeats =
        is_own && entry > 0 && index == (lane_rank() == 0 ? indices.at(entry - 1) : below);
    const bool is_last = is_own && (lane_rank() == kWarpSize - 1 || entry + 1 == walk.end);
    const bool goes_on = is_last && entry + 1 < matrix.entries && index == indices.at(entry + 1);
    const uint32_t unsure = asc_ballot(repeats || goes_on);
    if (unsure == 0) return {is_own, index, entry + 1};

    const int64_t row = walk.first_row + walk.lane_of(entry);
    if (!is_own || (unsure >> lane_rank() & 3) == 0) return {is_own, index, entry + 1};
    return {!repeats || entry == matrix.begin_of(row), index,
            smaller(matrix.end_of(row), matrix.entries)};
}

// A lone value keeps its bits.
template <class T>
NPS_DEVICE T sum_of(Run run, AnyIndices indices, In<T> data, int64_t entry) {
    const T first = load(data, entry);
    Accumulator<T> sum = widen(first);
    int64_t next = entry + 1;
    for (; next < run.most_end && indices.at(next) == run.index; ++next) {
        sum = add(sum, widen(load(data, next)));
    }
    return next == entry + 1 ? first : narrow<T>(sum);
}

}  // namespace nps
