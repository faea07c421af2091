#pragma once

#include "kernels/common/kernel.h"

namespace nps {

// The rows of A @ B, as the host's ProductPlan describes them.
template <class Index>
struct ProductRows {
    In<Index> a_indptr;
    In<int64_t> offsets;
    In<Index> sources;
    In<Index> b_indices;
    int64_t rows;
    int64_t a_entries;

    // The entries of B that entry `entry` of A multiplies.
    NPS_DEVICE Segment factors(int64_t entry) const {
        const int64_t first = load(sources, entry);
        return {first, first + load(offsets, entry + 1) - load(offsets, entry)};
    }

    // The rows of one of `parts` cores. Each has about as many products, counting a row as one
    // more.
    NPS_DEVICE Segment share(int64_t part, int64_t parts) const {
        const int64_t each = (load(offsets, a_entries) + rows) / parts + 1;
        return {first_row_from(part * each),
                part + 1 == parts ? rows : first_row_from((part + 1) * each)};
    }

  private:
    // A bisection's result never falls as `work` grows, so shares tile the rows even if a_indptr is
    // broken.
    NPS_DEVICE int64_t first_row_from(int64_t work) const {
        int64_t low = 0;
        for (int64_t high = rows; low < high;) {
            const int64_t middle = (low + high) / 2;
            const int64_t entry = load(a_indptr, middle);
            const int64_t before = within(entry, a_entries + 1) ? load(offsets, entry) : 0;
            if (before + middle >= work) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
};

}  // namespace nps
