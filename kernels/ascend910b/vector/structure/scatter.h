// Scatters lines along the middle axis of an (outer, length, inner) array, with a copy in and a
// copy out for each. Two copies must not write the same bytes, so positions that ever fall are left
// to scalar code. An item is a core's span of the positions, or of the lines of all planes.
#pragma once

#include "kernels/ascend910b/vector/staged.h"
#include "kernels/ascend910b/vector/streams.h"
#include "kernels/common/dense/select.h"

namespace nps::vec {

struct FindFall {
    static constexpr const char* name = "scatter_check";

    // There is one position more than `pairs`.
    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t pairs, In<int64_t> positions,
                                 Out<int32_t> falls) {
        const Segment own = span_of(item, span, pairs);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<int64_t> earlier(ub, positions, own), later(ub, positions + 1, own);
        const Mask mask(ub, kTile);
        const Ints first = ub.take<int32_t>(kTile), second = ub.take<int32_t>(kTile);
        bool rises = true;
        while (earlier.advance() && later.advance()) {
            const int32_t count = later.size();
            greatest(first, narrowed(earlier.tile(), first, count),
                     narrowed(later.tile(), second, count), count);
            mask.mark_equal(first, second, count);
            rises &= mask.compress(first, second, count) == count;
        }
        if (!rises) store(falls, 0, int32_t{1});
        return Fault::none;
    }
};

// Of equal neighbours in `positions`, only the last writes. A line of `values` is contiguous.
template <class Word>
struct ScatterLines {
    static constexpr const char* name = "scatter";
    static constexpr int32_t kBatchBytes = 32 * 1024;

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t lines, In<int32_t> falls,
                                 Out<Word> out, int64_t length, int64_t inner,
                                 In<int64_t> positions, int64_t count, In<Word> values, int64_t v0,
                                 int64_t v1) {
        const Segment own = span_of(item, span, lines);
        if (load(falls, 0) != 0) {
            for (int64_t i = own.begin * inner; i < own.end * inner; ++i) {
                const Fault fault = dense::Scatter<Word>::body(i, out, length, inner, positions,
                                                               count, values, v0, v1, 1);
                if (fault != Fault::none) return fault;
            }
            return Fault::none;
        }
        const auto bytes = static_cast<int32_t>(inner * sizeof(Word));
        const int32_t pitch = round_up(bytes, 32), most = smaller(kBatchBytes / pitch, 32);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Reader<int64_t> targets(ub, positions);
        Staged<uint8_t> batches(ub, kBatchBytes);
        for (int64_t line = own.begin; line < own.end;) {
            const int64_t plane = line / count, first = line % count;
            const int32_t size =
                length_of({0, smaller<int64_t>(smaller(own.end - line, count - first), most)});
            const Tile<uint8_t> batch = batches.next();
            for (int32_t i = 0; i < size; ++i) {
                const In<Word> from = values + plane * v0 + (first + i) * v1;
                copy_in<uint8_t>(batch[i * pitch], reinterpret_cast<In<uint8_t>>(from), bytes);
            }
            hand_over<Event::MTE2_MTE3, Event::MTE3_MTE2>();
            int64_t next = targets.at(first, count);
            for (int32_t i = 0; i < size; ++i) {
                const int64_t at = next;
                if (!within(at, length)) return Fault::bad_selection;
                next = first + i + 1 < count ? targets.at(first + i + 1, count) : -1;
                if (next == at) continue;
                const Out<Word> to = out + (plane * length + at) * inner;
                copy_out<uint8_t>(reinterpret_cast<Out<uint8_t>>(to), batch[i * pitch], bytes);
            }
            line += size;
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
