#include "src/cpu/structure/sort_rows.h"

#include "src/cpu/kernels/structure/sort_row.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/structure/launch.h"

NPS_ISA_BEGIN

namespace {

template <class Index, class Word>
Fault sort_each_row(const Index* indptr, Index* all_indices, Word* all_data, int64_t base,
                    SortChunk chunk) {
    RankSorter<Index, Word> ranker;
    // Looking whether a short row is sorted already pays only among other sorted rows.
    bool expects_order = true;
    for (int64_t row = chunk.rows.begin; row < chunk.rows.end; ++row) {
        const Segment segment = segment_from_base(indptr, row, base);
        if (!within(segment, chunk.entries.end) || segment.begin < chunk.entries.begin) {
            return Fault::changed;
        }
        const int64_t n = segment.end - segment.begin;
        if (n < 2) continue;
        Index* const indices = all_indices + segment.begin;
        Word* const data = all_data + segment.begin;
        if ((expects_order || n > longest_ranked) && std::is_sorted(indices, indices + n)) continue;
        if (n <= longest_in_registers) {
            expects_order = !sort_in_registers(indices, data, n) && n > 4;
        } else if (n <= longest_ranked &&
                   ranker.take(indices, data, n, chunk.entries.end - segment.begin)) {
            expects_order = !ranker.put_sorted(indices, data, n);
        } else if (n > longest_for_network || !sort_by_network(indices, data, n)) {
            if (n > chunk.longest) return Fault::changed;
            radix_sort(indices, data, n, chunk.records, chunk.spare);
        }
    }
    return Fault::none;
}

}  // namespace

Fault sort_rows(const Array& indptr, Array& indices, Array& data, int64_t base, SortChunk chunk) {
    Fault fault = Fault::none;
    with_index_and_word(indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        fault = sort_each_row(indptr.in<Index>(), indices.out<Index>(), data.out<NPS_TYPE(word)>(),
                              base, chunk);
    });
    return fault;
}

NPS_ISA_END
