// Picks columns, none of them twice, through a table of their new places. Each stretch of rows
// counts what it keeps, and then writes it.

#include <algorithm>
#include <vector>

#include "src/cpu/structure/stretches.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

template <class Index>
struct Places {
    // Negative for a column that is left out.
    NPS_DEVICE Index of(const Index* indices, int64_t entry) const {
        const int64_t column = load_once(indices, entry);
        if (__builtin_expect(!within(column, columns), 0)) raise_if(Fault::bad_index);
        return table[column];
    }

    const Index* table;
    int64_t columns;
};

// False if a chosen column is out of range or repeated.
template <class Index>
bool fill_table(const Array& chosen, Index* table, int64_t columns) {
    std::fill_n(table, columns, -1);
    return with_index(chosen.dtype, [&](auto index) {
        const auto* const listed = chosen.in<NPS_TYPE(index)>();
        for (int64_t k = 0; k < chosen.size; ++k) {
            const int64_t column = load_once(listed, k);
            if (!within(column, columns) || table[column] >= 0) return false;
            table[column] = static_cast<Index>(k);
        }
        return true;
    });
}

template <class Index>
int64_t count_kept(const Index* indices, Segment entries, Places<Index> places) {
    int64_t kept = 0;
#pragma GCC unroll 4
    for (int64_t p = entries.begin; p < entries.end; ++p) kept += places.of(indices, p) >= 0;
    return kept;
}

// `ends` and the arrays after it are the result's, from the stretch's first row and entry on. An
// entry that is left out is written too, and then overwritten, which spares a branch.
template <class Index, class Word>
__attribute__((noinline)) void fill(const Index* indptr, const Index* indices, const Word* data,
                                    Stretch stretch, Places<Index> places, Index* __restrict ends,
                                    Index* __restrict to_indices, Word* __restrict to_data) {
    int64_t p = stretch.entries.begin, n = 0;
    for (int64_t row = stretch.rows.begin; row < stretch.rows.end; ++row) {
        const int64_t end = std::min(load_once(indptr, row + 1), stretch.entries.end);
        for (; p < end && n < stretch.kept; ++p) {
            const Index place = places.of(indices, p);
            to_indices[n] = place;
            to_data[n] = data[p];
            n += place >= 0;
        }
        *ends++ = static_cast<Index>(stretch.destination + n);
    }
    if (n != stretch.kept) raise_if(Fault::changed);
}

template <class Index>
CompressedArrays keep_placed(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, Places<Index> places) {
    record_kernel("select_columns");
    const int64_t rows = indptr.size - 1, steps = rows + data.size;
    if (device.read(indptr, 0) != 0 || device.read(indptr, rows) != data.size)
        raise_if(Fault::bad_indptr);
    const Index *const starts = indptr.in<Index>(), *const columns = indices.in<Index>();
    std::vector<Stretch> stretches = cut_stretches(starts, {0, rows}, data.size);
    for_each_stretch(stretches, steps, [&](Stretch& stretch) {
        check_rises(starts, stretch.rows);
        stretch.kept = count_kept(columns, stretch.entries, places);
    });
    Result out(device, rows, lay_end_to_end(stretches), indptr.dtype, data.dtype);
    out.indptr.out<Index>()[0] = 0;
    with_word(data.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        for_each_stretch(stretches, steps, [&](const Stretch& stretch) {
            fill(starts, columns, data.in<Word>(), stretch, places,
                 out.indptr.out<Index>() + 1 + stretch.rows.begin,
                 out.indices.out<Index>() + stretch.destination,
                 out.data.out<Word>() + stretch.destination);
        });
    });
    return std::move(out).arrays();
}

}  // namespace

CompressedArrays target::select_columns(Device& device, const Array& indptr, const Array& indices,
                                        const Array& data, int64_t columns, const Array& chosen) {
    return with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        if (affords_table(columns, data.size + chosen.size)) {
            Array table = device.allocate(columns, indptr.dtype);
            if (fill_table(chosen, table.out<Index>(), columns))
                return keep_placed<Index>(device, indptr, indices, data,
                                          {table.in<Index>(), columns});
        }
        return generic::select_columns(device, indptr, indices, data, columns, chosen);
    });
}

}  // namespace nps
