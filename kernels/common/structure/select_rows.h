// Rows are picked in two steps. The first notes where each starts and how long it is. The scan of
// those lengths is the indptr of the picked rows laid end to end, over which the tiles are cut.
#pragma once

#include "kernels/common/structure/tile.h"
#include "kernels/common/structure/writer.h"

namespace nps {

// Picked rows lie anywhere, so a CPU asks for their memory this many rows early.
inline constexpr int64_t rows_ahead = 16;

// A faulty row counts as empty, so that later launches stay within the entries.
template <class Index>
NPS_DEVICE Fault locate_row(int64_t k, int64_t row, In<Index> indptr, int64_t rows, int64_t entries,
                            Out<Index> starts, Out<Index> lengths) {
    Segment segment = {0, 0};
    Fault fault = Fault::bad_selection;
    if (within(row, rows)) {
        segment = load_segment<Index>(indptr, row);
        fault = within(segment, entries) ? Fault::none : Fault::bad_indptr;
    }
    if (fault != Fault::none) segment = {0, 0};
    store(starts, k, static_cast<Index>(segment.begin));
    store(lengths, k, static_cast<Index>(segment.end - segment.begin));
    return fault;
}

template <class Index, class Key>
struct LocateListedRows {
    static constexpr const char* name = "select_rows_locate";

    NPS_DEVICE static Fault body(int64_t k, In<Key> listed, In<Index> indptr, int64_t rows,
                                 int64_t entries, Out<Index> starts, Out<Index> lengths) {
        return locate_row<Index>(k, load(listed, k), indptr, rows, entries, starts, lengths);
    }
};

template <class Index>
struct LocateSlicedRows {
    static constexpr const char* name = "slice_block_locate";

    NPS_DEVICE static Fault body(int64_t k, int64_t first, int64_t step, In<Index> indptr,
                                 int64_t rows, int64_t entries, Out<Index> starts,
                                 Out<Index> lengths) {
        return locate_row<Index>(k, first + k * step, indptr, rows, entries, starts, lengths);
    }
};

// Where the tile's present piece lies among the source's entries.
template <class Index>
NPS_DEVICE Segment source_of(const Tile<Index>& tile, In<Index> picked, In<Index> starts) {
    const int64_t shift = subtract<int64_t>(load(starts, tile.row), load(picked, tile.row));
    return {add(tile.begin, shift), add(tile.end, shift)};
}

template <class Index, class Word>
struct CopyRows {
    static constexpr const char* name = "select_rows_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> picked, In<Index> starts,
                                 int64_t count, int64_t total, In<Index> indices, In<Word> data,
                                 int64_t entries, Out<Index> out_indices, Out<Word> out_data) {
        // Copying a fixed run, which later rows overwrite, spares a CPU a loop for each short row.
        constexpr int64_t run = 8;
        Tile<Index> tile(i, tiles, picked, count, total);
        while (tile.next()) {
            if (stores_are_cheap && tile.row + rows_ahead < count) {
                const int64_t later = load(starts, tile.row + rows_ahead);
                const int64_t length = subtract(load(picked, tile.row + rows_ahead + 1),
                                                load(picked, tile.row + rows_ahead));
                const int64_t last = smaller(later + smaller(length, 4 * run), entries);
                expect_to_read<Index>(indices, later);
                expect_to_read<Index>(indices, last);
                for (int64_t p = later; p < last; p += run) expect_to_read<Word>(data, p);
                expect_to_read<Word>(data, last);
            }
            const Segment source = source_of<Index>(tile, picked, starts);
            if (!within(source, entries)) return Fault::changed;
            int64_t from = source.begin, to = tile.begin;
            if (stores_are_cheap && source.end + run <= entries &&
                tile.end + run <= tile.span().end) {
                for (; to < tile.end; from += run, to += run) {
                    copy_run<run, Index>(indices + from, out_indices + to);
                    copy_run<run, Word>(data + from, out_data + to);
                }
            }
            for (; to < tile.end; ++from, ++to) {
                store(out_indices, to, load(indices, from));
                store(out_data, to, load(data, from));
            }
        }
        return tile.fault();
    }
};

// The columns first, first + step, and so on.
struct ColumnSlice {
    // Negative for a column that is not among them.
    NPS_DEVICE int64_t place_of(int64_t column) const {
        const int64_t distance = subtract(column, first);
        if (step == 1) return distance;
        const int64_t along = step < 0 ? subtract<int64_t>(0, distance) : distance;
        const int64_t stride = step < 0 ? -step : step;
        return along >= 0 && along % stride == 0 ? along / stride : -1;
    }

    int64_t first;
    int64_t step;
};

// The host does not wait to learn how many entries the picked rows hold, so each item reads it.
// Rows of a slice are distinct, and cannot hold more than the matrix does unless indptr is broken.
template <class Index>
NPS_DEVICE Tile<Index> slice_tile(int64_t i, int64_t tiles, In<Index> picked, int64_t count,
                                  int64_t entries) {
    const int64_t total = load(picked, count);
    return Tile<Index>(i, tiles, picked, count, within(total, entries + 1) ? total : 0);
}

template <class Index>
struct CountSliced {
    static constexpr const char* name = "slice_block_count";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> picked, In<Index> starts,
                                 int64_t count, In<Index> indices, int64_t entries, int64_t columns,
                                 int64_t first, int64_t step, int64_t width, Out<int64_t> counts) {
        const ColumnSlice slice{first, step};
        Tile<Index> tile = slice_tile<Index>(i, tiles, picked, count, entries);
        int64_t kept = 0;
        Fault fault = Fault::none;
        while (fault == Fault::none && tile.next()) {
            const Segment source = source_of<Index>(tile, picked, starts);
            if (!within(source, entries)) {
                fault = Fault::bad_indptr;
                break;
            }
            for (int64_t p = source.begin; p < source.end; ++p) {
                const int64_t column = load(indices, p);
                if (!within(column, columns)) {
                    fault = Fault::bad_index;
                    break;
                }
                kept += within(slice.place_of(column), width);
            }
        }
        store(counts, i, kept);
        return fault == Fault::none ? tile.fault() : fault;
    }
};

template <class Index, class Word>
struct KeepSliced {
    static constexpr const char* name = "slice_block_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> picked, In<Index> starts,
                                 int64_t count, In<Index> indices, In<Word> data, int64_t entries,
                                 int64_t first, int64_t step, int64_t width, In<int64_t> offsets,
                                 int64_t total, Out<Index> out_indptr, Out<Index> out_indices,
                                 Out<Word> out_data) {
        const ColumnSlice slice{first, step};
        Tile<Index> tile = slice_tile<Index>(i, tiles, picked, count, entries);
        Writer<Index, Word> out{load_room(offsets, i, total), out_indptr, out_indices, out_data};
        const bool many = out.keeps_many_of(tile.span());
        while (tile.next()) {
            const Segment source = source_of<Index>(tile, picked, starts);
            if (!within(source, entries)) return Fault::bad_indptr;
            // In a banded matrix most tiles keep nothing, and need not be read again.
            const int64_t end = out.room.begin < out.room.end ? source.end : source.begin;
            for (int64_t p = source.begin; p < end; ++p) {
                const int64_t place = slice.place_of(load(indices, p));
                out.put_if(within(place, width), static_cast<Index>(place), load(data, p), many);
            }
            if (tile.closes_row()) out.close_row(tile.row);
        }
        return out.finish(i, tile.fault());
    }
};

}  // namespace nps
