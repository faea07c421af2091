// Kernels that drop entries. An item is a tile: one launch counts what it keeps, the next writes
// it.
#pragma once

#include "kernels/common/structure/tile.h"
#include "kernels/common/structure/writer.h"

namespace nps {

template <class T>
struct MarkNonZeros {
    static constexpr const char* name = "mark_non_zeros";

    NPS_DEVICE static Fault body(int64_t i, In<T> data, Out<uint8_t> mask) {
        store(mask, i, static_cast<uint8_t>(!is_zero(load(data, i))));
        return Fault::none;
    }
};

template <class Index>
struct CountMarked {
    static constexpr const char* name = "keep_entries_count";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<uint8_t> mask, int64_t entries, Out<int64_t> counts) {
        const Tile<Index> tile(i, tiles, indptr, rows, entries);
        int32_t count = 0;
        for (int64_t p = tile.span().begin; p < tile.span().end; ++p) count += load(mask, p) != 0;
        store(counts, i, int64_t{count});
        return tile.fault();
    }
};

template <class Index, class Word>
struct KeepMarked {
    static constexpr const char* name = "keep_entries_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<Word> data, In<uint8_t> mask,
                                 int64_t entries, In<int64_t> offsets, int64_t total,
                                 Out<Index> out_indptr, Out<Index> out_indices,
                                 Out<Word> out_data) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        Writer<Index, Word> out{load_room(offsets, i, total), out_indptr, out_indices, out_data};
        const bool many = out.keeps_many_of(tile.span());
        while (tile.next()) {
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                out.put_if(load(mask, p) != 0, load(indices, p), load(data, p), many);
            }
            if (tile.closes_row()) out.close_row(tile.row);
        }
        return out.finish(i, tile.fault());
    }
};

// A run of equal indices belongs to the tile that holds its first entry.
template <class Index>
NPS_DEVICE int64_t first_run_start(In<Index> indices, int64_t row_begin, Segment piece) {
    int64_t p = piece.begin;
    while (p > row_begin && p < piece.end && load(indices, p - 1) == load(indices, p)) ++p;
    return p;
}

template <class Index>
struct CountRuns {
    static constexpr const char* name = "sum_duplicates_count";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, Out<int64_t> counts) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        // A run starts at the first entry, at each change of index, and where a row starts anyway.
        int32_t count = tile.span().begin == 0 && tile.span().end > 0;
        for (int64_t p = larger<int64_t>(tile.span().begin, 1); p < tile.span().end; ++p) {
            count += load(indices, p - 1) != load(indices, p);
        }
        while (tile.next()) {
            const int64_t p = tile.begin;
            if (p == 0 || p == tile.end || p != load(indptr, tile.row)) continue;
            count += load(indices, p - 1) == load(indices, p);
        }
        store(counts, i, int64_t{count});
        return tile.fault();
    }
};

template <class Index, class T>
struct SumRuns {
    static constexpr const char* name = "sum_duplicates_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<T> data, int64_t entries,
                                 In<int64_t> offsets, int64_t total, Out<Index> out_indptr,
                                 Out<Index> out_indices, Out<T> out_data) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        Writer<Index, T> out{load_room(offsets, i, total), out_indptr, out_indices, out_data};
        while (tile.next()) {
            const Segment row = load_segment<Index>(indptr, tile.row);
            if (!within(row, entries)) return Fault::bad_indptr;
            int64_t p = first_run_start<Index>(indices, row.begin, {tile.begin, tile.end});
            while (p < tile.end) {
                const Index index = load(indices, p);
                T value = load(data, p++);
                if (p < row.end && load(indices, p) == index) {
                    Accumulator<T> sum = widen(value);
                    do {
                        sum = add(sum, widen(load(data, p++)));
                    } while (p < row.end && load(indices, p) == index);
                    value = narrow<T>(sum);
                }
                out.put(index, value);
            }
            if (tile.closes_row()) out.close_row(tile.row);
        }
        return out.finish(i, tile.fault());
    }
};

template <class T>
struct CountNonZeros {
    static constexpr const char* name = "from_dense_count";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<T> dense, int64_t size,
                                 Out<int64_t> counts) {
        const Segment span = share(i, tiles, size);
        int32_t count = 0;
        for (int64_t p = span.begin; p < span.end; ++p) count += !is_zero(load(dense, p));
        store(counts, i, int64_t{count});
        return Fault::none;
    }
};

template <class Index, class T>
struct KeepNonZeros {
    static constexpr const char* name = "from_dense_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<T> dense, int64_t size,
                                 int64_t columns, In<int64_t> offsets, int64_t total,
                                 Out<Index> out_indptr, Out<Index> out_indices, Out<T> out_data) {
        const Segment span = share(i, tiles, size);
        Writer<Index, T> out{load_room(offsets, i, total), out_indptr, out_indices, out_data};
        const bool many = out.keeps_many_of(span);
        for (int64_t p = span.begin, row = p / columns; p < span.end; ++row) {
            const int64_t first = row * columns;
            for (const int64_t end = smaller(first + columns, span.end); p < end; ++p) {
                const T value = load(dense, p);
                out.put_if(!is_zero(value), static_cast<Index>(p - first), value, many);
            }
            if (p == first + columns) out.close_row(row);
        }
        return out.finish(i, Fault::none);
    }
};

}  // namespace nps
