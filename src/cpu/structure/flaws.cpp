// The counts of kernels/common/structure/inspect.h, in the instruction set's vectors. A part is a
// share of the entries and the same share of the rows, whose starts are then mostly in the cache.
#include "src/cpu/structure/flaws.h"

#include <limits>

#include "kernels/common/structure/inspect.h"
#include "src/backend/dispatch.h"
#include "src/cpu/kernels/csr.h"

NPS_ISA_BEGIN

namespace {

using namespace inspection;

template <class Index>
void count_in_entries(const Index* indices, int64_t size, Segment mine, Index lowest, Index highest,
                      int64_t* counts) {
    Index least = size > 0 ? indices[0] : lowest, most = size > 0 ? indices[0] : highest;
    Index falls = 0, repeats = 0;
#pragma GCC unroll 2
    for (int64_t p = mine.begin + (mine.begin == 0); p < mine.end; ++p) {
        least = indices[p] < least ? indices[p] : least;
        most = indices[p] > most ? indices[p] : most;
        falls += indices[p - 1] > indices[p];
        repeats += indices[p - 1] == indices[p];
    }
    counts[bad_index] = least < lowest || most > highest;
    counts[unsorted] = falls;
    counts[repeated] = repeats;
}

// `indices` starts at the offset `origin`.
template <class Index>
void discount_row_starts(const Index* indptr, Segment rows, const Index* indices, int64_t size,
                         Index origin, int64_t* counts) {
    Index broken = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) broken |= indptr[row] > indptr[row + 1];
    counts[bad_indptr] = broken;
    if (size < 2) return;
    constexpr int64_t batch = 256;
    Index pairs[batch][2];
    for (int64_t first = rows.begin; first < rows.end; first += batch) {
        const int64_t count = smaller(batch, rows.end - first);
        const Index* const starts = indptr + first;
#pragma GCC unroll 4
        for (int64_t k = 0; k < count; ++k) {
            const uint64_t before = uint64_t(load_once(starts, k)) - (uint64_t(origin) + 1);
            __builtin_memcpy(pairs[k], indices + smaller<uint64_t>(before, size - 2),
                             sizeof pairs[k]);
        }
        Index falls = 0, repeats = 0;
        for (int64_t k = 0; k < count; ++k) {
            const Index straddles = (starts[k] > origin) & (starts[k] < starts[k + 1]);
            falls += straddles & (pairs[k][0] > pairs[k][1]);
            repeats += straddles & (pairs[k][0] == pairs[k][1]);
        }
        counts[unsorted] -= falls;
        counts[repeated] -= repeats;
    }
}

}  // namespace

void count_flaws_of_part(const Array& indptr, const Array& indices, int64_t columns, int64_t base,
                         int64_t part, int64_t parts, int64_t* counts) {
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        const Index* const offsets = indptr.in<Index>();
        const int64_t rows = indptr.size - 1;
        const Segment used = {subtract<int64_t>(load_once(offsets, 0), base),
                              subtract<int64_t>(load_once(offsets, rows), base)};
        counts[first_differs] = used.begin != 0;
        counts[last_differs] = used.end != indices.size;
        counts[bad_index] = counts[unsorted] = counts[repeated] = 0;
        if ((counts[bad_indptr] = !within(used, indices.size))) return;
        const Index* const from = indices.in<Index>() + used.begin;
        const int64_t size = used.end - used.begin;
        const Index last = smaller<int64_t>(columns - 1 + base, std::numeric_limits<Index>::max());
        count_in_entries<Index>(from, size, share(part, parts, size), base, last, counts);
        discount_row_starts<Index>(offsets, share(part, parts, rows), from, size, used.begin + base,
                                   counts);
    });
}

NPS_ISA_END
