// Finds the row of B for each entry of A, as nps::LocateFactors does. An item is a span of them.
// Nothing gathers from global memory, so scalar code queues a small copy for each, without waiting.
#pragma once

#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec {

struct LocateFactors {
    static constexpr const char* name = "spgemm_plan";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> a_indices,
                                 In<int32_t> b_indptr, int64_t b_rows, int32_t b_entries,
                                 Out<int32_t> sources, Out<int32_t> lengths) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<int32_t> rows(ub, a_indices, own);
        OutputTiles<int32_t> begins(ub, sources + own.begin), counts(ub, lengths + own.begin);
        const Ints blocks = ub.take<int32_t>(kTile * kBlock), stored = ub.take<int32_t>(kTile);
        const Ints block_places = take_places(ub, kTile);
        times_scalar(block_places, block_places, kBlock, kTile);
        const Mask valid(ub, kTile), end_is_valid(ub, kTile);

        Fault fault = Fault::none;
        while (rows.advance()) {
            const int32_t count = rows.size();
            if (!fetch_ends(blocks, rows.tile(), count, b_indptr, b_rows)) fault = Fault::bad_index;
            const Ints begin = begins.tile(), end = counts.tile();
            gather(stored, blocks, block_places, count);
            valid.mark_between(stored, 0, b_entries, begin, count);
            gather(stored, blocks, block_places, count, 4);
            at_most(end, stored, b_entries, count);
            greatest(end, end, begin, count);
            end_is_valid.mark_equal(end, stored, count);
            valid.intersect(end_is_valid, count);
            minus(end, end, begin, count);
            if (valid.compress(stored, begin, count) < count && fault == Fault::none) {
                fault = Fault::bad_indptr;
            }
            begins.send(count);
            counts.send(count);
        }
        return fault;
    }

    // Brings the two ends of each row to a block of its own. A row out of range is empty.
    NPS_DEVICE static bool fetch_ends(const Ints& blocks, const Ints& rows, int32_t count,
                                      In<int32_t> b_indptr, int64_t b_rows) {
        bool all_within = true;
        order<Event::V_S>();
        for (int32_t i = 0; i < count; ++i) {
            const int32_t row = rows.GetValue(i);
            if (within(row, b_rows)) {
                copy_in<int32_t>(blocks[i * kBlock], b_indptr + row, 2);
            } else {
                view<int64_t>(blocks[i * kBlock]).SetValue(0, 0);
                all_within = false;
            }
        }
        order<Event::S_MTE2>();
        order<Event::MTE2_V>();
        return all_within;
    }
};

}  // namespace nps::vec
