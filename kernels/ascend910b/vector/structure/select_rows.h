// Picks rows in two launches. The first notes where each starts and how long it is, and the second
// copies them. An item is a core's span of the list, or of the result's steps.
#pragma once

#include "kernels/ascend910b/vector/fetch.h"
#include "kernels/ascend910b/vector/pieces.h"

namespace nps::vec {

// With no list, the rows are `first_row` and those at each `step` from it.
// A tile with a fault counts as empty rows, so that the next launch stays within the entries.
struct LocateRows {
    static constexpr const char* name = "select_rows_locate";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> listed,
                                 int64_t first_row, int32_t step, In<uint8_t> indptr, int32_t rows,
                                 int32_t entries, Out<int32_t> starts, Out<int32_t> lengths) {
        const Segment own = span_of(item, span, size);
        const int32_t tile = tile_for(length_of(own), 4);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Fetcher fetcher(ub, space);
        Sender sender(ub, space, 4);
        const Ints at = ub.take<int32_t>(space.room), pairs = view<int32_t>(fetcher.staged());
        const Ints begins = space.spare(0), ends = space.spare(1);
        Fault fault = Fault::none;
        for (int64_t first = own.begin; first < own.end; first += tile) {
            const int32_t count = length_of({first, smaller(first + tile, own.end)});
            if (listed != nullptr) {
                order<Event::V_MTE2>();
                copy_in<int32_t>(at, listed + first, count);
                order<Event::MTE2_V>();
            } else {
                shift_right(at, space.places, 2, count);
                times_scalar(at, at, step, count);
                plus_scalar(at, at, static_cast<int32_t>(first_row + first * step), count);
            }
            if (rows > 0 && space.are_between(at, 0, rows - 1, count)) {
                fetcher.fetch(indptr, 4, 2, at, count);
                gather(begins, pairs, at, count);
                gather(ends, pairs, at, count, 4);
                if (!space.are_between(begins, 0, entries, count) ||
                    !space.are_between(ends, 0, entries, count) ||
                    !space.are_in_order(begins, ends, count)) {
                    fault = Fault::bad_indptr;
                }
            } else {
                fault = Fault::bad_selection;
            }
            if (fault != Fault::none) {
                fill(begins, 0, count);
                fill(ends, 0, count);
            }
            copy(sender.ints(), begins, count);
            sender.send(starts + first, count);
            minus(sender.ints(), ends, begins, count);
            sender.send(lengths + first, count);
        }
        return fault;
    }
};

struct CopyPickedRows {
    static constexpr const char* name = "select_rows_fill";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> picked,
                                 In<int32_t> starts, int64_t rows, int32_t index_width,
                                 In<uint8_t> indices, int32_t width, In<uint8_t> data,
                                 Out<uint8_t> out_indices, Out<uint8_t> out_data) {
        const Segment own = span_of(item, span, steps);
        const int32_t widest = larger(index_width, width), tile = tile_for(length_of(own), widest);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        StagedArrays arrays;
        arrays.add(ub, indices, index_width, 2 * space.room);
        arrays.add(ub, data, width, 2 * space.room);
        Sender sender(ub, space, widest);
        for (PieceTiles tiles(ub, space, arrays, picked, starts, rows, own, tile);
             tiles.advance();) {
            if (tiles.size() == 0) continue;
            const Ints origins = tiles.fetch();
            arrays.send(sender, 0, out_indices, tiles.entries().begin, origins, tiles.size());
            arrays.send(sender, 1, out_data, tiles.entries().begin, origins, tiles.size());
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
