#include <algorithm>
#include <vector>

#include "src/cpu/structure/row_chunks.h"
#include "src/cpu/structure/sort_rows.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t steps_per_row = 4;
constexpr int64_t steps_per_entry = 3;

template <class Index>
SortChunk measure(const Index* indptr, Segment rows, int64_t entries, int64_t base) {
    Index longest = 0, falls = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
        falls |= indptr[row + 1] < indptr[row];
        longest = std::max(longest, subtract(indptr[row + 1], indptr[row]));
    }
    const Segment span = {subtract<int64_t>(indptr[rows.begin], base),
                          subtract<int64_t>(indptr[rows.end], base)};
    if (falls || !within(span, entries) || longest > span.end - span.begin) {
        raise_if(Fault::bad_indptr);
    }
    return {rows, span, longest, nullptr, nullptr};
}

}  // namespace

// indptr is checked and all memory is taken before an entry moves, so a failure changes nothing.
void target::sort_segments(Device& device, const Array& indptr, Array& indices, Array& data,
                           int64_t base) {
    record_kernel("sort_segments");
    const RowChunks split = chunk_rows(indptr, data.size, steps_per_row, steps_per_entry);
    std::vector<SortChunk> chunks(split.count());
    parallel_chunks(split.count(), split.workers, [&](int64_t k, int) {
        chunks[k] = with_index(indptr.dtype, [&](auto index) {
            const Segment rows = {split.first_row[k], split.first_row[k + 1]};
            return measure(indptr.in<NPS_TYPE(index)>(), rows, data.size, base);
        });
    });

    // Scratch goes to each worker or to each chunk, whichever takes less: never more than nnz.
    std::vector<int64_t> before(1, 0);
    int64_t longest = 0;
    for (const SortChunk& chunk : chunks) {
        before.push_back(before.back() + chunk.longest);
        longest = std::max(longest, chunk.longest);
    }
    const bool by_worker = longest * split.workers < before.back();
    const int64_t slots = by_worker ? longest * split.workers : before.back();
    const int64_t words = std::max<int64_t>(width_of(data.dtype) / sizeof(uint64_t), 1);
    Array scratch = device.allocate(2 * words * slots, DType::uint64);

    parallel_chunks(split.count(), split.workers, [&](int64_t k, int worker) {
        SortChunk chunk = chunks[k];
        const int64_t slot = by_worker ? worker * longest : before[k];
        chunk.records = scratch.out<uint64_t>() + 2 * words * slot;
        chunk.spare = chunk.records + words * chunk.longest;
        raise_if(NPS_FOR_ISA(sort_rows)(indptr, indices, data, base, chunk));
    });
}

}  // namespace nps
