// Puts one block of a side-by-side stack in its place. Threads share whole rows.

#include "src/backend/registry.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

void append_rows(Device&, const Array& indptr, const Array& indices, const Array& data,
                 int64_t shift, Array& ends, Array& out_indices, Array& out_data) {
    record_kernel("append_rows");
    require(check_compressed(indptr, indices, data) == ends.size,
            "there must be an end for each row");
    require(out_indices.size == out_data.size, "indices and data must have the same length");
    check_same_dtype(ends, indices);
    check_same_dtype(out_indices, indices);
    check_same_dtype(out_data, data);
    const RowChunks chunks = chunk_rows(indptr, data.size, 2, 2);
    with_index_and_word(indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        parallel_chunks(chunks.count(), chunks.workers, [&](int64_t k, int) {
            const Index *const starts = indptr.in<Index>(), *const columns = indices.in<Index>();
            const Word* const values = data.in<Word>();
            Index *const to_ends = ends.out<Index>(), *const to_columns = out_indices.out<Index>();
            Word* const to_values = out_data.out<Word>();
            const int64_t entries = data.size, room = out_data.size, last = chunks.first_row[k + 1];
            const Index moved = static_cast<Index>(shift);
            for (int64_t i = chunks.first_row[k]; i < last; ++i) {
                const Segment row = load_segment<Index>(starts, i);
                if (!within(row, entries)) raise_if(Fault::bad_indptr);
                if (row.begin == row.end) continue;
                int64_t q = to_ends[i];
                if (!within(q, room) || row.end - row.begin > room - q) raise_if(Fault::changed);
                for (int64_t p = row.begin; p < row.end; ++p, ++q) {
                    to_columns[q] = add(columns[p], moved);
                    to_values[q] = values[p];
                }
                to_ends[i] = static_cast<Index>(q);
            }
        });
    });
}

}  // namespace

NPS_PRIMITIVE(append_rows);

}  // namespace nps
