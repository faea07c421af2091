// A tile is an equal share of a matrix's steps, where each entry and each row's end is one step.
// Neither a very long row nor a long run of empty ones can then hold up a launch.
#pragma once

#include "kernels/common/values/values.h"

namespace nps {

// Part i of [0, size) cut into nearly equal parts; the last ones may be empty.
NPS_DEVICE Segment share(int64_t i, int64_t parts, int64_t size) {
    const int64_t length = size / parts + 1;
    return {smaller(i * length, size), smaller((i + 1) * length, size)};
}

// The last k in [0, count) for which starts(k) <= target, or 0 if there is none.
template <class Starts>
NPS_DEVICE int64_t last_start_at_most(Starts starts, int64_t count, int64_t target) {
    int64_t low = 0;
    while (count > 1) {
        const int64_t step = count >> 1;
        if (starts(low + step) <= target) low += step;
        count -= step;
    }
    return low;
}

// The first position in a sorted range whose key is at least `key`.
template <class Index>
NPS_DEVICE int64_t first_at_least(In<Index> keys, Segment range, int64_t key) {
    while (range.begin < range.end) {
        const int64_t middle = range.begin + ((range.end - range.begin) >> 1);
        if (load(keys, middle) < key) {
            range.begin = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.begin;
}

template <class Index>
struct StepsBeforeRow {
    In<Index> indptr;
    NPS_DEVICE int64_t operator()(int64_t row) const {
        return add<int64_t>(load(indptr, row), row);
    }
};

// Walks the pieces of rows in one tile: `while (tile.next())` visits entries [begin, end) of `row`.
// Between them, the tiles of a launch check that indptr rises from 0 to `entries`.
template <class Index>
class Tile {
  public:
    NPS_DEVICE Tile(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows, int64_t entries)
        : indptr_(indptr), rows_(rows) {
        const Segment steps = share(i, tiles, rows + entries);
        const int64_t first_row = row_at(steps.begin, entries);
        last_row_ = row_at(steps.end, entries);
        span_ = {steps.begin - first_row, steps.end - last_row_};
        row = first_row - 1;
        broken_ = first_row > last_row_ || !within(span_, entries) || load(indptr, 0) != 0;
        if (broken_) {
            span_ = {0, 0};
            last_row_ = -1;
        }
        begin = end = span_.begin;
    }

    NPS_DEVICE bool next() {
        begin = end;
        if (++row < last_row_) {
            end = load(indptr_, row + 1);
            if (begin <= end && end <= span_.end) return true;
            broken_ = true;
            return false;
        }
        end = span_.end;
        if (row == last_row_ && row < rows_) return true;
        if (begin != end) broken_ = true;
        return false;
    }

    // Whether the row's end falls to this tile. Exactly one tile closes each row.
    NPS_DEVICE bool closes_row() const { return row < last_row_; }
    NPS_DEVICE Segment span() const { return span_; }
    NPS_DEVICE Fault fault() const { return broken_ ? Fault::bad_indptr : Fault::none; }

    int64_t row;
    int64_t begin;
    int64_t end;

  private:
    NPS_DEVICE int64_t row_at(int64_t step, int64_t entries) const {
        if (step == 0) return 0;
        if (step == rows_ + entries) return rows_;
        return last_start_at_most(StepsBeforeRow<Index>{indptr_}, rows_, step);
    }

    In<Index> indptr_;
    int64_t rows_;
    int64_t last_row_;
    Segment span_;
    bool broken_;
};

}  // namespace nps
