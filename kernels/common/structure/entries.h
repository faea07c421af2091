// One result for each entry or position asked about. An item is a tile of the entries, or one
// position or index.
#pragma once

#include "kernels/common/structure/tile.h"
#include "kernels/common/structure/writer.h"

namespace nps {

template <class Index>
struct ExpandIndptr {
    static constexpr const char* name = "expand_indptr";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 int64_t entries, Out<Index> out) {
        // Writing a fixed run, which later rows overwrite, spares a CPU a loop for each short row.
        constexpr int64_t run = 8;
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        while (tile.next()) {
            const Index row = static_cast<Index>(tile.row);
            int64_t p = tile.begin;
            if (stores_are_cheap && p + run <= tile.span().end) {
                for (int64_t k = 0; k < run; ++k) store(out, p + k, row);
                p += run;
            }
            for (; p < tile.end; ++p) store(out, p, row);
        }
        return tile.fault();
    }
};

template <class Index, class T>
struct ScaleEntries {
    static constexpr const char* name = "scale";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<T> data, int64_t entries, In<T> factors,
                                 int64_t columns, int64_t row_stride, int64_t column_stride,
                                 Out<T> out) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        while (tile.next()) {
            const int64_t first = tile.row * row_stride;
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                const int64_t column = load(indices, p);
                if (!within(column, columns)) return Fault::bad_index;
                const T factor = load(factors, first + column * column_stride);
                store(out, p, multiply(load(data, p), factor));
            }
        }
        return tile.fault();
    }
};

template <class Index, class Key>
struct FindEntries {
    static constexpr const char* name = "find_entries";

    NPS_DEVICE static Fault body(int64_t k, In<Index> indptr, int64_t rows, In<Index> indices,
                                 int64_t entries, In<Key> wanted_rows, In<Key> wanted_indices,
                                 Out<Index> out) {
        const int64_t row = load(wanted_rows, k), index = load(wanted_indices, k);
        if (!within(row, rows)) return Fault::bad_selection;
        const Segment segment = load_segment<Index>(indptr, row);
        if (!within(segment, entries)) return Fault::bad_indptr;
        const int64_t p = first_at_least<Index>(indices, segment, index);
        store(out, k, static_cast<Index>(p < segment.end && load(indices, p) == index ? p : -1));
        return Fault::none;
    }
};

struct WidenIndices {
    static constexpr const char* name = "widen_indices";

    NPS_DEVICE static Fault body(int64_t i, In<int32_t> narrow, Out<int64_t> wide) {
        store(wide, i, static_cast<int64_t>(load(narrow, i)));
        return Fault::none;
    }
};

}  // namespace nps
