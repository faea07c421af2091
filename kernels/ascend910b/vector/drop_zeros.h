// Takes the zeros out of a float32 matrix with a valid indptr. An item is a span of the entries.
#pragma once

#include "kernels/ascend910b/vector/row_starts.h"

namespace nps::vec {

// By their bits, less the sign, so that a subnormal is never taken for zero.
NPS_DEVICE void mark_zeros(const Mask& mask, const Ints& bits, const Ints& scratch, int32_t count) {
    shift_left(view<uint32_t>(scratch), view<uint32_t>(bits), 1u, count);
    mask.mark_equal(scratch, 0, count);
}

struct CountNonZeros {
    static constexpr const char* name = "drop_zeros_count";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> data,
                                 Out<int64_t> counts) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<int32_t> values(ub, data, span_of(item, span, size));
        const Mask mask(ub, kTile);
        const Ints scratch = ub.take<int32_t>(kTile);
        int64_t kept = 0;
        while (values.advance()) {
            mark_zeros(mask, values.tile(), scratch, values.size());
            kept += values.size() - mask.compress(scratch, values.tile(), values.size());
        }
        store(counts, item, kept);
        return Fault::none;
    }
};

struct DropZeros {
    static constexpr const char* name = "drop_zeros";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> indptr,
                                 int64_t rows, In<int32_t> indices, In<int32_t> data,
                                 In<int64_t> rooms, int64_t room, Out<int32_t> new_indptr,
                                 Out<int32_t> new_indices, Out<int32_t> new_data) {
        const Segment own = span_of(item, span, size);
        Segment left = load_segment<int64_t>(rooms, item);
        if (!within(left, room)) return Fault::changed;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        RowStarts<int32_t> starts(ub, indptr, rows, 0);
        InputTiles<int32_t> columns(ub, indices, own), values(ub, data, own);
        OutputTiles<int32_t> kept_columns(ub, new_indices + left.begin);
        OutputTiles<int32_t> kept_values(ub, new_data + left.begin);
        const Mask mask(ub, kTile);
        const Ints places = take_places(ub, kTile), zeros = ub.take<int32_t>(kTile);
        int64_t row = starts.first_from(own.begin);
        const int64_t last_row = own.end == size ? rows + 1 : starts.first_from(own.end);
        Writer<int32_t> new_starts(ub, new_indptr + row);

        while (columns.advance() && values.advance()) {
            const int32_t count = values.size();
            mark_zeros(mask, values.tile(), zeros, count);
            const int32_t dropped = mask.compress(zeros, places, count);
            if (count - dropped > left.end - left.begin) return Fault::changed;
            for (int32_t passed = 0; row < last_row; ++row) {
                const int64_t at = starts.next_start(row, last_row) - values.range().begin;
                if (at > count) break;
                while (passed < dropped && zeros.GetValue(passed) < 4 * at) ++passed;
                new_starts.put(static_cast<int32_t>(left.begin + at - passed));
            }
            order<Event::S_V>();
            mask.invert(count);
            kept_columns.send(mask.compress(kept_columns.tile(), columns.tile(), count));
            kept_values.send(mask.compress(kept_values.tile(), values.tile(), count));
            left.begin += count - dropped;
        }
        new_starts.flush();
        return Fault::none;
    }
};

}  // namespace nps::vec
