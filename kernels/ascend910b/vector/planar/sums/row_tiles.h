// Walks a core's part of a compressed matrix in tiles of whole rows, and checks its indptr. A row
// too long for a tile first gives pieces of a tile each, and its rest starts the next one.
#pragma once

#include "kernels/ascend910b/vector/planar/planes.h"
#include "kernels/ascend910b/vector/planar/searches.h"
#include "kernels/common/structure/tile.h"

namespace nps::vec::planar {

struct Cursor {
    int64_t row;
    int64_t entry;
};

class RowTiles {
  public:
    static constexpr int32_t kRows = 1024;

    __aicore__ RowTiles(UnifiedBuffer& ub, In<int32_t> indptr, int64_t entries, Cursor from,
                        Cursor to, int32_t tile)
        : ends(ub.take<int32_t>(kRows)),
          lengths(ub.take<int32_t>(kRows)),
          at(from),
          extremes_(ub),
          indptr_(indptr),
          to_(to),
          tile_(tile),
          broken_(!within({from.entry, to.entry}, entries)) {}

    NPS_DEVICE bool next() {
        at = {at.row + rows, at.entry + size};
        if (broken_) return false;
        const auto room = static_cast<int32_t>(smaller<int64_t>(to_.entry - at.entry, tile_));
        rows = 0;
        size = room;
        if (at.row == to_.row) return room > 0;
        const auto fetched = static_cast<int32_t>(smaller<int64_t>(to_.row - at.row, kRows));
        drain();
        copy_in<int32_t>(lengths, indptr_ + at.row, fetched);
        copy_in<int32_t>(ends, indptr_ + at.row + 1, fetched);
        drain();
        row_start = lengths.GetValue(0);
        int64_t last = at.entry;
        for (int32_t step = kRows; step > 0; step /= 2) {
            if (rows + step > fetched) continue;
            if (const int64_t end = ends.GetValue(rows + step - 1); end <= at.entry + room) {
                rows += step;
                last = end;
            }
        }
        broken_ = rows == 0 ? room < tile_ : last < at.entry || !measure(last);
        return !broken_;
    }

    NPS_DEVICE Fault fault() const { return broken_ ? Fault::bad_indptr : Fault::none; }

    // The tile has `size` entries from `at`, and `rows` rows end in it: none in a piece. Its `ends`
    // and `lengths` leave out earlier pieces of the first row, which began at `row_start`.
    const Ints ends;
    const Ints lengths;
    Cursor at;
    int32_t size = 0;
    int32_t rows = 0;
    int64_t row_start = 0;

  private:
    NPS_DEVICE bool measure(int64_t last) {
        const Chains on{rows};
        const auto first = static_cast<int32_t>(at.entry);
        size = static_cast<int32_t>(last - first);
        order<Event::S_V>();
        // Whatever was out of bounds still makes some length negative.
        on(ends).at_least(first - 1).at_most(first + size + 1).plus(-first);
        on(lengths).at_least(first).at_most(first + size + 1).times(-1).plus(first).plus(ends);
        return extremes_.least_of(lengths, rows) >= 0;
    }

    Extremes extremes_;
    In<int32_t> indptr_;
    Cursor to_;
    int32_t tile_;
    bool broken_;
};

}  // namespace nps::vec::planar
