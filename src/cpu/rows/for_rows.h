// Hands the pool's threads ranges of whole rows, each checked before it is visited.
#pragma once

#include "src/backend/device.h"
#include "src/cpu/kernels/csr.h"
#include "src/cpu/structure/row_chunks.h"

namespace nps {

struct RowRange {
    int64_t start_of(int64_t row) const {
        return indptr.dtype == DType::int32 ? load_once(indptr.in<int32_t>(), row)
                                            : load_once(indptr.in<int64_t>(), row);
    }

    // Calls visit(row, its entries). They follow one another without a gap.
    template <class Visit>
    void for_each(Visit visit) const {
        int64_t begin = start_of(rows.begin);
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            const int64_t end = start_of(row + 1);
            if (!within({begin, end}, entries)) raise_if(Fault::bad_indptr);
            visit(row, Segment{begin, end});
            begin = end;
        }
    }

    const Array& indptr;
    int64_t entries;
    Segment rows;
};

template <class Body>
void for_row_ranges(const Array& indptr, int64_t entries, int64_t steps_per_entry, Body body) {
    constexpr int64_t steps_per_row = 16;
    const RowChunks chunks = chunk_rows(indptr, entries, steps_per_row, steps_per_entry);
    const RowRange all{indptr, entries, {0, indptr.size - 1}};
    if (all.start_of(0) != 0 || all.start_of(all.rows.end) != entries) raise_if(Fault::bad_indptr);
    parallel_chunks(chunks.count(), chunks.workers, [&](int64_t k, int) {
        body(RowRange{indptr, entries, {chunks.first_row[k], chunks.first_row[k + 1]}});
    });
}

}  // namespace nps
