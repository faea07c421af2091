// Picks columns. An item is a tile: one launch counts its entries' copies, the next writes them.
#pragma once

#include "kernels/common/structure/tile.h"
#include "kernels/common/structure/writer.h"

namespace nps {

// Finds a column's range in the list of places, which is ordered by source column. `lookup` is
// either an indptr over all columns or, when `searched`, the sorted chosen columns.
template <class Index>
NPS_DEVICE Segment places_of(int64_t column, In<Index> lookup, int64_t chosen, bool searched) {
    if (!searched) return load_segment<Index>(lookup, column);
    const int64_t begin = first_at_least<Index>(lookup, {0, chosen}, column);
    if (begin == chosen || load(lookup, begin) != column) return {begin, begin};
    return {begin, first_at_least<Index>(lookup, {begin, chosen}, column + 1)};
}

template <class Index>
struct CountChosen {
    static constexpr const char* name = "select_columns_count";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, int64_t columns,
                                 In<Index> lookup, int64_t chosen, bool searched,
                                 Out<int64_t> counts) {
        const Tile<Index> tile(i, tiles, indptr, rows, entries);
        int64_t count = 0, p = tile.span().begin;
        for (; p < tile.span().end; ++p) {
            const int64_t column = load(indices, p);
            if (!within(column, columns)) break;
            const Segment places = places_of<Index>(column, lookup, chosen, searched);
            if (!within(places, chosen)) break;
            count += places.end - places.begin;
        }
        store(counts, i, count);
        return p < tile.span().end ? Fault::bad_index : tile.fault();
    }
};

template <class Index, class Word>
struct KeepChosen {
    static constexpr const char* name = "select_columns_fill";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<Word> data, int64_t entries, int64_t columns,
                                 In<Index> lookup, In<Index> order, int64_t chosen, bool searched,
                                 In<int64_t> offsets, int64_t total, Out<Index> out_indptr,
                                 Out<Index> out_indices, Out<Word> out_data) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        Writer<Index, Word> out{load_room(offsets, i, total), out_indptr, out_indices, out_data};
        const bool many = stores_are_cheap && out.keeps_many_of(tile.span());
        // Writing a fixed run, which later entries overwrite, spares a CPU a branch on each count.
        constexpr int64_t run = 4, entries_ahead = 24;
        const bool looks_ahead =
            stores_are_cheap && tile.span().end + entries_ahead <= entries && !searched;
        while (tile.next()) {
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                const int64_t column = load(indices, p);
                if (!within(column, columns)) return Fault::bad_index;
                if (looks_ahead) expect_to_read<Index>(lookup, load(indices, p + entries_ahead));
                const Segment places = places_of<Index>(column, lookup, chosen, searched);
                if (!within(places, chosen)) return Fault::changed;
                if (many && places.begin + run <= chosen && out.room.begin + run <= out.room.end &&
                    places.end - places.begin <= run) {
                    const Word value = load(data, p);
                    copy_run<run, Index>(order + places.begin, out_indices + out.room.begin);
                    for (int64_t k = 0; k < run; ++k) store(out_data, out.room.begin + k, value);
                    out.room.begin += places.end - places.begin;
                    continue;
                }
                for (int64_t k = places.begin; k < places.end; ++k) {
                    out.put(load(order, k), load(data, p));
                }
            }
            if (tile.closes_row()) out.close_row(tile.row);
        }
        return out.finish(i, tile.fault());
    }
};

}  // namespace nps
