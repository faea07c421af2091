#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/values/values.h"
#include "src/backend/array.h"

namespace nps {

// Whole rows, in chunks of nearly equal work: chunk k is rows [first_row[k], first_row[k + 1]).
struct RowChunks {
    int64_t count() const { return static_cast<int64_t>(first_row.size()) - 1; }

    std::vector<int64_t> first_row;
    int workers;
};

// A row costs `steps_per_row`, and `steps_per_entry` for each entry. It checks nothing.
RowChunks chunk_rows(const Array& indptr, int64_t entries, int64_t steps_per_row,
                     int64_t steps_per_entry);

template <class Index>
Segment segment_from_base(const Index* indptr, int64_t row, int64_t base) {
    return {subtract<int64_t>(indptr[row], base), subtract<int64_t>(indptr[row + 1], base)};
}

}  // namespace nps
