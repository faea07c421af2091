// Deals rows to cores by their entries, counting a row as one more. A bisection's result never
// falls as its target grows, so the shares tile the rows even if indptr is broken.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps::vec {

template <class Index>
struct RowShares {
    In<Index> indptr;
    int64_t rows;
    int64_t entries;

    NPS_DEVICE int64_t operator()(int64_t row) const {
        return smaller<int64_t>(load(indptr, row), entries) + row;
    }

    NPS_DEVICE int64_t first_row(int64_t core, int64_t cores) const {
        if (core == 0 || core == cores) return core == 0 ? 0 : rows;
        return last_start_at_most(*this, rows, (entries + rows) / cores * core);
    }

    NPS_DEVICE Segment share(int64_t core, int64_t cores) const {
        return {first_row(core, cores), first_row(core + 1, cores)};
    }
};

}  // namespace nps::vec
