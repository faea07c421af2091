// A block of adjacent rows and columns. Its entries lie together, so each stretch of rows counts
// them without walking the rows, and most then keep all or none.

#include <algorithm>
#include <limits>
#include <vector>

#include "src/cpu/structure/stretches.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// Unsigned, so that one comparison tests both ends of a range.
template <class Index>
struct Columns {
    using Unsigned = std::make_unsigned_t<Index>;

    NPS_DEVICE bool holds(Index index) const { return Unsigned(index) - first < count; }

    Unsigned first, count;
};

template <class Index>
Columns<Index> columns_from(int64_t first, int64_t count) {
    using Unsigned = std::make_unsigned_t<Index>;
    const uint64_t most = uint64_t{std::numeric_limits<Index>::max()} + 1;
    const uint64_t start = std::min<uint64_t>(first, most);
    return {Unsigned(start), Unsigned(std::min<uint64_t>(count, most - start))};
}

template <class Index>
int64_t count_kept(const Index* indptr, const Index* indices, Stretch stretch, Columns<Index> all,
                   Columns<Index> wanted) {
    check_rises(indptr, stretch.rows);
    Index valid = 0, kept = 0;
    for (int64_t p = stretch.entries.begin; p < stretch.entries.end; ++p) {
        valid += all.holds(indices[p]);
        kept += wanted.holds(indices[p]);
    }
    if (valid != stretch.size()) raise_if(Fault::bad_index);
    return kept;
}

// Where few entries are kept, the others are passed over this many at a time.
constexpr int64_t run = 32;

template <class Index>
NPS_DEVICE bool holds_none(const Index* indices, Columns<Index> wanted) {
    Index kept = 0;
    for (int64_t k = 0; k < run; ++k) kept += wanted.holds(indices[k]);
    return kept == 0;
}

// `ends` and the arrays after it are the result's, from the stretch's first row and entry on.
template <class Index, class Word>
void fill(const Index* indptr, const Index* indices, const Word* data, Stretch stretch,
          Columns<Index> wanted, Index* __restrict ends, Index* __restrict to_indices,
          Word* __restrict to_data) {
    const int64_t rows = stretch.rows.end - stretch.rows.begin, first = stretch.entries.begin;
    const Index* const old_ends = indptr + stretch.rows.begin + 1;
    const Index left = wanted.first;
    if (stretch.kept == stretch.size()) {
        const Index shift = stretch.destination - first;
        for (int64_t i = 0; i < rows; ++i) ends[i] = add(old_ends[i], shift);
        for (int64_t n = 0; n < stretch.kept; ++n)
            to_indices[n] = subtract(indices[first + n], left);
        std::copy_n(data + first, stretch.kept, to_data);
        return;
    }
    const bool are_many = 16 * stretch.kept > stretch.size();
    int64_t i = 0, n = 0;
    for (int64_t p = first; i < rows && n < stretch.kept; ends[i++] = stretch.destination + n) {
        const int64_t end = std::min(load_once(old_ends, i), stretch.entries.end);
        for (; are_many && p < end && n < stretch.kept; ++p) {
            const Index index = indices[p];
            to_indices[n] = subtract(index, left);
            to_data[n] = data[p];
            n += wanted.holds(index);
        }
        while (p < end) {
            while (p + run <= end && holds_none(indices + p, wanted)) p += run;
            for (const int64_t stop = std::min(p + run, end); p < stop; ++p) {
                const Index index = indices[p];
                if (__builtin_expect(!wanted.holds(index), 1) || n == stretch.kept) continue;
                to_indices[n] = subtract(index, left);
                to_data[n++] = data[p];
            }
        }
    }
    if (n != stretch.kept) raise_if(Fault::changed);
    std::fill(ends + i, ends + rows, stretch.destination + n);
}

}  // namespace

CompressedArrays target::slice_block(Device& device, const Array& indptr, const Array& indices,
                                     const Array& data, int64_t columns, Slice of_rows,
                                     Slice of_columns) {
    if (of_rows.step != 1 || of_columns.step != 1 || of_rows.count == 0 || of_columns.first < 0)
        return generic::slice_block(device, indptr, indices, data, columns, of_rows, of_columns);
    record_kernel("slice_block");
    return with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        const Index *const starts = indptr.in<Index>(), *const places = indices.in<Index>();
        const Columns<Index> all = columns_from<Index>(0, columns);
        const Columns<Index> wanted = columns_from<Index>(of_columns.first, of_columns.count);
        std::vector<Stretch> stretches =
            cut_stretches(starts, {of_rows.first, of_rows.first + of_rows.count}, data.size);
        const int64_t steps =
            of_rows.count + stretches.back().entries.end - stretches[0].entries.begin;
        for_each_stretch(stretches, steps / 2, [&](Stretch& stretch) {
            stretch.kept = count_kept(starts, places, stretch, all, wanted);
        });
        Result out(device, of_rows.count, lay_end_to_end(stretches), indptr.dtype, data.dtype);
        out.indptr.out<Index>()[0] = 0;
        with_word(data.dtype, [&](auto word) {
            using Word = NPS_TYPE(word);
            for_each_stretch(stretches, steps, [&](const Stretch& stretch) {
                fill(starts, places, data.in<Word>(), stretch, wanted,
                     out.indptr.out<Index>() + 1 + stretch.rows.begin - of_rows.first,
                     out.indices.out<Index>() + stretch.destination,
                     out.data.out<Word>() + stretch.destination);
            });
        });
        return std::move(out).arrays();
    });
}

}  // namespace nps
