// An indptr, for kernels that deal entries and not rows to the cores. It need not be valid.
#pragma once

#include "kernels/ascend910b/vector/streams.h"
#include "kernels/common/values/values.h"

namespace nps::vec {

template <class Index>
class RowStarts {
  public:
    __aicore__ RowStarts(UnifiedBuffer& ub, In<Index> indptr, int64_t rows, int64_t base)
        : reader_(ub, indptr), indptr_(indptr), rows_(rows), base_(base) {}

    NPS_DEVICE int64_t start(int64_t row) const {
        return subtract<int64_t>(load(indptr_, row), base_);
    }

    NPS_DEVICE Segment used() const { return {start(0), start(rows_)}; }

    // The same as `start`, for a walk that stops before row `end`.
    NPS_DEVICE int64_t next_start(int64_t row, int64_t end) {
        return subtract<int64_t>(reader_.at(row, end), base_);
    }

    NPS_DEVICE bool are_valid(Segment rows, int64_t entries) {
        if (rows.begin == rows.end) return true;
        Segment segment = {0, next_start(rows.begin, rows.end + 1)};
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            segment = {segment.end, next_start(row + 1, rows.end + 1)};
            if (!within(segment, entries)) return false;
        }
        return true;
    }

    // The first row that starts at or after `position`, or the number of rows.
    NPS_DEVICE int64_t first_from(int64_t position) const {
        int64_t low = 0;
        for (int64_t high = rows_; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (start(middle) >= position) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    // Sets to `value` the elements of `tile`, which stands for `entries`, at which `rows` start.
    NPS_DEVICE void mark(const Ints& tile, Segment entries, Segment rows, int32_t value) {
        order<Event::V_S>();
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            const int64_t at = subtract(next_start(row, rows.end), entries.begin);
            if (within(at, length_of(entries))) tile.SetValue(static_cast<uint32_t>(at), value);
        }
        order<Event::S_V>();
    }

  private:
    Reader<Index> reader_;
    In<Index> indptr_;
    int64_t rows_;
    int64_t base_;
};

}  // namespace nps::vec
