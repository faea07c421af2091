#pragma once

#include <algorithm>
#include <vector>

#include "kernels/common/values/values.h"

namespace nps {

// For i in `rows`, the element (i, i + offset) is data[i + in_data].
struct Diagonal {
    Segment rows_within(int64_t top, int64_t bottom) const {
        return {std::max(top, rows.begin), std::min(bottom, rows.end)};
    }

    Segment rows;
    int64_t in_data;
    int64_t offset;
};

// The parts that lie inside a dia matrix whose data has `size` elements, or inside its transpose.
inline std::vector<Diagonal> diagonals_of(const std::vector<int64_t>& offsets, int64_t size,
                                          int64_t rows, int64_t columns, bool transposed) {
    const int64_t count = offsets.size(), length = count ? size / count : 0;
    std::vector<Diagonal> diagonals;
    for (int64_t d = 0; d < count; ++d) {
        const int64_t offset = offsets[d];
        if (offset <= -rows || offset >= columns) continue;
        const int64_t first = std::max<int64_t>(offset, 0);
        const int64_t end = std::min({rows + offset, columns, length});
        if (first >= end) continue;
        diagonals.push_back(
            transposed ? Diagonal{{first, end}, d * length, -offset}
                       : Diagonal{{first - offset, end - offset}, d * length + offset, offset});
    }
    return diagonals;
}

inline int64_t entries_of(const std::vector<Diagonal>& diagonals) {
    int64_t entries = 0;
    for (const Diagonal& each : diagonals) entries += each.rows.end - each.rows.begin;
    return entries;
}

}  // namespace nps
