// Checking an indptr, and giving each entry its row. An item is one core's span of the rows, or of
// the steps.
#pragma once

#include "kernels/ascend910b/vector/row_tiles.h"

namespace nps::vec {

// Writes indptr, less `base`, as int32. Sets `is_broken` unless that rises from 0 to `entries`.
template <class Index>
struct CheckIndptr {
    static constexpr const char* name = "check_indptr";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t rows, In<Index> indptr,
                                 int32_t base, int32_t entries, Out<int32_t> checked,
                                 Out<int32_t> is_broken) {
        const Segment own = span_of(item, span, rows);
        bool is_valid = true;
        if (item == 0) {
            store(checked, 0, int32_t{0});
            is_valid = load(indptr, 0) == base && load(indptr, rows) == entries + base;
        }
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<Index> begins(ub, indptr, own), ends(ub, indptr + 1, own);
        OutputTiles<int32_t> output(ub, checked + own.begin + 1);
        const Mask mask(ub, kTile);
        const Ints first = ub.take<int32_t>(kTile), second = ub.take<int32_t>(kTile);
        while (begins.advance() && ends.advance()) {
            const int32_t count = ends.size();
            const Ints end = narrowed(ends.tile(), second, count);
            plus_scalar(output.tile(), end, -base, count);
            greatest(first, narrowed(begins.tile(), first, count), end, count);
            at_least(first, first, base, count);
            at_most(first, first, entries + base, count);
            mask.mark_equal(first, end, count);
            is_valid &= mask.compress(first, end, count) == count;
            output.send(count);
        }
        if (is_valid) return Fault::none;
        store(is_broken, 0, int32_t{1});
        return Fault::bad_indptr;
    }
};

struct ExpandRows {
    static constexpr const char* name = "expand_indptr";
    // All that a workspace allows, since this kernel keeps little else in UB.
    static constexpr int32_t kLargestTile = 3968;

    // `is_broken` is null for an indptr that a kernel made.
    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, Out<int32_t> out) {
        if (is_broken != nullptr && load(is_broken, 0) != 0) return Fault::none;
        const Segment own = span_of(item, span, steps);
        const int32_t tile = smaller(round_up(length_of(own), kLanes), kLargestTile);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Interleaver interleaver(ub, space);
        Sender sender(ub, space, 4);
        for (StepTiles tiles(ub, space, indptr, rows, own, tile); tiles.advance();) {
            const int32_t count = tiles.size();
            if (count == 0) continue;
            const Ints owners = sender.ints();
            tiles.find_pieces(owners, interleaver);
            shift_right(owners, owners, 2, count);
            plus_scalar(owners, owners, static_cast<int32_t>(tiles.rows().begin - 1), count);
            sender.send(out + tiles.entries().begin, count);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
