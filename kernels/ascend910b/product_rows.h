// The rows of A @ B, as the host's ProductPlan describes them. Each core gets a range of rows with
// about as many products as any other.
#pragma once

#include "kernels/common/kernel.h"

namespace nps {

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

    // The rows of one of `parts` cores. Each has about as much work, unless there is too little.
    NPS_DEVICE Segment share(int64_t part, int64_t parts) const {
        constexpr int64_t kLeastWork = 512;
        const int64_t work = load(offsets, a_entries) + rows;
        parts = smaller(parts, work / kLeastWork + 1);
        if (part >= parts) return {rows, rows};
        const int64_t each = work / parts + 1;
        return {first_row_from(part * each, {0, rows}),
                part + 1 == parts ? rows : first_row_from((part + 1) * each, {0, rows})};
    }

    // Products, counting each row as one more.
    NPS_DEVICE int64_t work_before(int64_t row) const {
        const int64_t entry = load(a_indptr, row);
        return row + (within(entry, a_entries + 1) ? load(offsets, entry) : 0);
    }

    // The first of `candidates` with that much work before it, or their end. A bisection's result
    // never falls as `work` grows, so shares tile the rows even if a_indptr is broken.
    NPS_DEVICE int64_t first_row_from(int64_t work, Segment candidates) const {
        while (candidates.begin < candidates.end) {
            const int64_t middle = (candidates.begin + candidates.end) / 2;
            if (work_before(middle) >= work) {
                candidates.end = middle;
            } else {
                candidates.begin = middle + 1;
            }
        }
        return candidates.begin;
    }
};

}  // namespace nps
