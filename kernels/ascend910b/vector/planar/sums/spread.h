// For each entry, the element of x that belongs to its row, in planes. Cores take equal shares of
// the entries, and the entries of a tile find their rows by bisection.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/row_tiles.h"
#include "kernels/ascend910b/vector/planar/sums/terms.h"
#include "kernels/common/structure/reduce.h"

namespace nps::vec::planar {

struct SpreadRows {
    static constexpr const char* name = "spread_rows";
    static constexpr int32_t kEntries = 6144;

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> indptr, int64_t rows,
                                 int64_t entries, In<int32_t> x, int32_t parts, Out<int32_t> out) {
        if (load(indptr, 0) != 0 || load(indptr, rows) != entries) return Fault::bad_indptr;
        const Cursor from = start_of(core, cores, indptr, rows, entries);
        const Cursor to = start_of(core + 1, cores, indptr, rows, entries);
        const auto room = static_cast<int32_t>(smaller<int64_t>(entries, kEntries)) + 2 * kLanes;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Extremes extremes(ub);
        const Ints places = take_places(ub, room), found = ub.take<int32_t>(room);
        const Planes scratch = take_planes(ub, round_up(room, kLanes), 2);
        const Ints elements = ub.take<int32_t>(RowTiles::kRows * parts);
        const Planes spread = {scratch.words, scratch.pitch, parts};
        RowTiles tile(ub, indptr, entries, from, to, kEntries);
        while (tile.next()) {
            if (tile.size == 0) continue;
            drain();
            copy_in<int32_t>(elements, x + tile.at.row * parts, larger(tile.rows, 1) * parts);
            if (tile.rows <= 1) {
                fill(found, 0, tile.size);
            } else {
                // The last row takes what is left, whatever indptr has become meanwhile.
                const SortedTile ends = {tile.ends, tile.rows - 1, scratch[0]};
                ends.count_below_each(found, 1, tile.size, scratch[1], places, extremes);
                if (parts == 2) shift_left(found, found, 1, tile.size);
            }
            order<Event::MTE2_V>();
            for (int32_t part = 0; part < parts; ++part) {
                gather(spread[part], elements, found, tile.size, 4 * part);
            }
            order<Event::V_MTE3>();
            copy_planes_out(out + tile.at.entry, entries, spread, tile.size);
        }
        return tile.fault();
    }

    NPS_DEVICE static Cursor start_of(int64_t core, int64_t cores, In<int32_t> indptr, int64_t rows,
                                      int64_t entries) {
        if (core == 0) return {0, 0};
        if (core == cores) return {rows, entries};
        const int64_t entry = entries * core / cores;
        return {last_start_at_most(RowStart<int32_t>{indptr}, rows, entry), entry};
    }
};

}  // namespace nps::vec::planar
