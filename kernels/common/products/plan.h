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

}  // namespace nps
