// Finds positions, and gathers by them along the middle axis of an (outer, length, inner) array. An
// item is a core's span of the mask, or of the positions of all planes.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/fetch.h"
#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec {

// Runs twice: with no `out`, when it only counts, and then with the scan of those counts.
struct ListMarked {
    static constexpr const char* name = "list_true";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<uint8_t> marks,
                                 Out<int64_t> counts, Out<int64_t> out) {
        const Segment own = span_of(item, span, size);
        Segment room = {0, INT64_MAX};
        if (out != nullptr) room = load_segment<int64_t>(counts, item);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, kTile);
        InputTiles<uint8_t> input(ub, marks, own);
        OutputTiles<int64_t> output(ub, out + room.begin);
        const Ints found = space.spare(3);
        while (input.advance()) {
            mark_non_zeros(space, input.tile(), DType::boolean, 1, input.size());
            const int32_t count = space.mask.compress(found, space.places, input.size());
            room.begin += count;
            if (room.begin > room.end) return Fault::changed;
            if (out == nullptr || count == 0) continue;
            shift_right(found, found, 2, count);
            plus_scalar(found, found, static_cast<int32_t>(input.range().begin), count);
            cast(output.tile(), found, AscendC::RoundMode::CAST_NONE, count);
            output.send(count);
        }
        if (out != nullptr) return room.begin == room.end ? Fault::none : Fault::changed;
        store(counts, item, room.begin);
        return Fault::none;
    }
};

// Negative positions count from the end.
template <class Index>
struct ResolveTiles {
    static constexpr const char* name = "resolve_positions";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<Index> positions,
                                 int32_t length, Out<int64_t> out) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<Index> input(ub, positions, own);
        OutputTiles<int64_t> output(ub, out + own.begin);
        const Mask mask(ub, kTile);
        const Ints narrow = ub.take<int32_t>(kTile), resolved = ub.take<int32_t>(kTile);
        Fault fault = Fault::none;
        while (input.advance()) {
            const int32_t count = input.size();
            const Ints given = narrowed(input.tile(), narrow, count);
            if (mask.count_between(given, -length, length - 1, resolved, count) < count) {
                fault = Fault::bad_selection;
            }
            shift_right(resolved, given, 31, count);
            times_scalar(resolved, resolved, -length, count);
            plus(resolved, resolved, given, count);
            cast(output.tile(), resolved, AscendC::RoundMode::CAST_NONE, count);
            output.send(count);
        }
        return fault;
    }
};

// A line is the `inner` elements at one position. Lines of 2, 4, 8 or 16 bytes are put together by
// the vector unit, and others by the copy out.
struct GatherLines {
    static constexpr const char* name = "gather";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t lines, In<uint8_t> source,
                                 int32_t length, int32_t line_bytes, In<int64_t> positions,
                                 int64_t count, Out<uint8_t> out) {
        const Segment own = span_of(item, span, lines);
        const bool is_value = line_bytes > 1 && line_bytes <= 16 && 16 % line_bytes == 0;
        const int32_t tile = tile_for(length_of(own), 8);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Fetcher fetcher(ub, space);
        Sender sender(ub, space, 16);
        Staged<uint8_t> batches(ub, kMostLineBytes);
        const Tile<int64_t> given = ub.take<int64_t>(tile);
        const Ints at = ub.take<int32_t>(tile);
        for (int64_t line = own.begin; line < own.end;) {
            const int64_t plane = line / count, first = line % count;
            const int32_t size =
                length_of({0, smaller<int64_t>(smaller(own.end - line, count - first), tile)});
            const In<uint8_t> from = source + plane * length * line_bytes;
            order<Event::V_MTE2>();
            copy_in<int64_t>(given, positions + first, size);
            order<Event::MTE2_V>();
            if (!space.are_between(narrowed(given, at, size), 0, length - 1, size)) {
                return Fault::bad_selection;
            }
            if (is_value) {
                fetcher.fetch(from, line_bytes, 1, at, size);
                sender.send_moved(out, line, fetcher.staged(), at, size, line_bytes, 0);
            } else {
                relay_lines(batches, out + line * line_bytes, from, at, size, line_bytes);
            }
            line += size;
        }
        return Fault::none;
    }

    static constexpr int32_t kMostLineBytes = 32 * 1024;

    NPS_DEVICE static void relay_lines(Staged<uint8_t>& batches, Out<uint8_t> to, In<uint8_t> from,
                                       const Ints& at, int32_t size, int32_t bytes) {
        const int32_t pitch = round_up(bytes, 32), most = kMostLineBytes / pitch;
        for (int64_t done = 0; done < size; done += most) {
            const int32_t lines = length_of({done, smaller<int64_t>(done + most, size)});
            const Bytes batch = batches.next();
            for (int32_t i = 0; i < lines; ++i) {
                const int64_t position = at.GetValue(static_cast<uint32_t>(done + i));
                copy_in<uint8_t>(batch[i * pitch], from + position * bytes, bytes);
            }
            hand_over<Event::MTE2_MTE3, Event::MTE3_MTE2>();
            copy_lines_out<uint8_t>(to + done * bytes, bytes, batch, pitch, lines, bytes);
        }
        order<Event::S_V>();
    }
};

}  // namespace nps::vec
