// Deals a matrix to the warps by its steps, where each entry and each row's end is one step. A warp
// holds the ends of 32 rows in its lanes, and neighbouring lanes take neighbouring entries, so
// their accesses coalesce whatever the rows' lengths.
#pragma once

#include "kernels/ascend950/any_width.h"
#include "kernels/ascend950/warp.h"
#include "kernels/common/structure/tile.h"

namespace nps {

// A place among the steps: the next row to end, and the next entry.
struct Cut {
    int64_t row;
    int64_t entry;
};

struct IndptrRows {
    AnyIndices indptr;
    int64_t rows;
    int64_t entries;
    int64_t base = 0;

    NPS_DEVICE int64_t begin_of(int64_t row) const { return subtract(indptr.at(row), base); }
    NPS_DEVICE int64_t end_of(int64_t row) const { return begin_of(row + 1); }
};

template <class Rows>
struct EndsAtOrAfter {
    Rows matrix;
    int64_t step;

    NPS_DEVICE bool holds(int64_t row) const { return matrix.end_of(row) >= step - row; }
};

// For a whole warp. The cut lies within the matrix even if its rows are broken.
template <class Rows>
NPS_DEVICE Cut cut_before(const Rows& matrix, int64_t step) {
    const int64_t row = warp_search(larger<int64_t>(step - matrix.entries, 0),
                                    smaller(step, matrix.rows), EndsAtOrAfter<Rows>{matrix, step});
    return {row, step - row};
}

// `while (walk.next())` visits entries [begin, end), which lie in 32 rows from `first_row` on.
// Between them, the warps of a launch check that the rows' ends rise from 0 to the last entry.
template <class Rows>
class WarpRows {
  public:
    // This warp's share of the whole matrix.
    NPS_DEVICE WarpRows(const Rows& matrix, Out<uint32_t> fault)
        : WarpRows(matrix, cut_of(matrix, warp_in_grid()), cut_of(matrix, warp_in_grid() + 1),
                   fault) {
        if (warp_in_grid() == 0 && matrix.begin_of(0) != 0) report(fault, Fault::bad_indptr);
    }

    NPS_DEVICE WarpRows(const Rows& matrix, Cut from, Cut to, Out<uint32_t> fault)
        : first_row(from.row - kWarpSize),
          begin(from.entry),
          end(from.entry),
          matrix_(matrix),
          to_(to),
          fault_(fault) {
        if (from.row > to.row) report(fault, Fault::bad_indptr);
    }

    NPS_DEVICE bool next() {
        first_row += kWarpSize;
        begin = end;
        if (first_row > to_.row) return false;
        const int64_t row = own_row();
        const int64_t row_end = closes_own_row() ? matrix_.end_of(row) : to_.entry;
        own_end_ =
            begin <= row_end && row_end <= to_.entry ? static_cast<int32_t>(row_end - begin) : -1;
        const int32_t previous = asc_shfl_up(own_end_, 1);
        own_begin_ = lane_rank() == 0 ? 0 : previous;
        const bool is_past_the_rows = row == matrix_.rows && own_end_ != own_begin_;
        if (asc_ballot(own_end_ < own_begin_ || is_past_the_rows) != 0) {
            if (lane_rank() == 0) report(fault_, Fault::bad_indptr);
            return false;
        }
        end = begin + asc_shfl(own_end_, kWarpSize - 1);
        return true;
    }

    // Each lane has one of the rows, and these are its entries within [begin, end).
    NPS_DEVICE int64_t own_row() const { return first_row + lane_rank(); }
    NPS_DEVICE Segment own_entries() const { return {begin + own_begin_, begin + own_end_}; }

    // Exactly one lane of the launch closes each row.
    NPS_DEVICE bool closes_own_row() const { return own_row() < to_.row; }

    // The lane whose row holds `entry`. The whole warp calls this, past `end` too.
    NPS_DEVICE int32_t lane_of(int64_t entry) const {
        int32_t lane = 0;
        for (int32_t step = kWarpSize / 2; step > 0; step /= 2) {
            if (asc_shfl(own_end_, lane + step - 1) <= entry - begin) lane += step;
        }
        return lane;
    }

    int64_t first_row;
    int64_t begin;
    int64_t end;

  private:
    NPS_DEVICE static Cut cut_of(const Rows& matrix, int64_t warp) {
        return cut_before(matrix, share(warp, warps_in_grid(), matrix.rows + matrix.entries).begin);
    }

    Rows matrix_;
    Cut to_;
    Out<uint32_t> fault_;
    int32_t own_begin_ = 0;  // both count from `begin`
    int32_t own_end_ = 0;
};

// A warp's share should repay the two searches that start it.
inline constexpr int32_t kStepsPerLane = 8;

}  // namespace nps
