// Prepares A @ B: an item locates the factors of one entry of A, or bounds one row of the result.
#pragma once

#include "kernels/common/kernel.h"

namespace nps {

// For each entry of A, where its row of B starts and how long it is. A bad entry gets an empty row,
// so later passes can trust both.
template <class Index>
struct LocateFactors {
    static constexpr const char* name = "spgemm_plan";

    NPS_DEVICE static Fault body(int64_t entry, In<Index> a_indices, In<Index> b_indptr,
                                 int64_t b_rows, int64_t b_entries, Out<Index> sources,
                                 Out<Index> lengths) {
        const int64_t row = load(a_indices, entry);
        Segment segment = {0, 0};
        Fault fault = Fault::none;
        if (!within(row, b_rows)) {
            fault = Fault::bad_index;
        } else if (const Segment stored = load_segment<Index>(b_indptr, row);
                   within(stored, b_entries)) {
            segment = stored;
        } else {
            fault = Fault::bad_indptr;
        }
        store(sources, entry, static_cast<Index>(segment.begin));
        store(lengths, entry, static_cast<Index>(segment.end - segment.begin));
        return fault;
    }
};

// A row of A @ B has at least as many entries as the fullest row of B that it takes in.
template <class Index>
struct LeastEntries {
    static constexpr const char* name = "spgemm_bound";

    NPS_DEVICE static Fault body(int64_t row, In<Index> a_indptr, In<Index> a_indices,
                                 int64_t a_entries, In<int64_t> b_distinct_indptr, int64_t b_rows,
                                 Out<int64_t> least) {
        const Segment segment = load_segment<Index>(a_indptr, row);
        if (!within(segment, a_entries)) return Fault::bad_indptr;
        int64_t fullest = 0;
        for (int64_t entry = segment.begin; entry < segment.end; ++entry) {
            const int64_t b_row = load(a_indices, entry);
            if (!within(b_row, b_rows)) return Fault::bad_index;
            const Segment distinct = load_segment<int64_t>(b_distinct_indptr, b_row);
            fullest = larger(fullest, distinct.end - distinct.begin);
        }
        store(least, row, fullest);
        return Fault::none;
    }
};

}  // namespace nps
