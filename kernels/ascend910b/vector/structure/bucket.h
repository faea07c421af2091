// Groups entries by key, stably, a digit at a time from the lowest. Each pass sorts every tile by
// its digit and notes where each digit's piece of the tile lies. The next pass reads those pieces
// digit by digit, so no pass counts beforehand and none scatters. An item is a core's span of
// tiles.
//
// Keys travel increased by one. Once sorted, and set between 0 and limit + 1, they are an indptr
// whose expansion is the result's.
#pragma once

#include "kernels/ascend910b/vector/pieces.h"
#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec {

struct EntryArrays {
    Out<uint8_t> at[3];
};

// The table has a row for each digit and a column for each tile: first the pieces' lengths, then
// the same again for their starts. With no table, the digit is the whole key.
class DigitSorter {
  public:
    __aicore__ DigitSorter(UnifiedBuffer& ub, const Workspace& space, int32_t shift, int32_t bits,
                           Out<int32_t> table, int64_t tiles)
        : space_(space),
          padded_digits_(ub.take<int32_t>(kLanes + space.room)),
          digits_(padded_digits_[kLanes]),
          run_starts_(ub.take<int32_t>(kBlock + 2 * kLanes)),
          ends_(ub.take<int32_t>(kBlock + 2 * kLanes)),
          shift_(shift),
          bits_(bits),
          table_(table),
          tiles_(tiles) {
        fill(padded_digits_, kPadKey, kLanes);
        fill(ends_, 0, kBlock);
    }

    // Sorts the entries at `origins`, and leaves their places there in the new order.
    NPS_DEVICE void sort(const StagedArrays& arrays, const Ints& origins, int32_t count) const {
        gather(digits_, view<int32_t>(arrays.tile(0)), origins, count);
        sort(digits_, origins, origins, count);
    }

    // The same, given the entries' keys side by side.
    NPS_DEVICE void sort(const Ints& keys, const Ints& origins, const Ints& sorted_origins,
                         int32_t count) const {
        bit_field(digits_, keys, shift_, bits_, count);
        plus_scalar(digits_, digits_, kFirstKey, count);
        space_.sorter.sort(digits_, origins, sorted_origins, count);
    }

    NPS_DEVICE void note_pieces(const Interleaver& interleaver, Sender& sender, int64_t tile,
                                Segment entries) const {
        const int32_t count = length_of(entries), digits = 1 << bits_;
        const Ints ends = ends_[kBlock], begins = space_.spare(0);
        // A digit's piece ends where the first run of a greater digit begins.
        interleaver.rank(ends, digits_, find_runs(count), digits);
        gather(begins, run_starts_, ends, digits);
        shift_right(ends, begins, 2, digits);
        gather(begins, ends_, space_.places, digits, 4 * (kBlock - 1));
        minus(ends, ends, begins, digits);
        plus_scalar(begins, begins, static_cast<int32_t>(entries.begin), digits);
        send_column(sender, table_ + tile, ends);
        send_column(sender, table_ + digits * tiles_ + tile, begins);
    }

  private:
    // Leaves each sorted digit once, as a place, and notes where its run begins; the tile's end
    // follows the last. Returns the number of runs.
    NPS_DEVICE int32_t find_runs(int32_t count) const {
        fill(run_starts_, 4 * count, (1 << bits_) + 1);
        if (count == 0) return 0;
        const Ints before = space_.spare(0), found = space_.spare(1);
        gather(before, padded_digits_, space_.places, count, 4 * (kLanes - 1));
        space_.mask.mark_equal(before, digits_, count);
        space_.mask.invert(count);
        const int32_t runs = space_.mask.compress(found, space_.places, count);
        copy(run_starts_, found, runs);
        gather(found, digits_, run_starts_, runs);
        plus_scalar(digits_, found, -kFirstKey, runs);
        shift_left(digits_, digits_, 2, runs);
        return runs;
    }

    NPS_DEVICE void send_column(Sender& sender, Out<int32_t> top, const Ints& column) const {
        const int32_t digits = 1 << bits_;
        AscendC::Brcb(view<uint32_t>(sender.ints()), view<uint32_t>(column),
                      static_cast<uint8_t>(round_up(digits, kBlock) / kBlock), {1, 8});
        AscendC::PipeBarrier<PIPE_V>();
        copy_lines_out<int32_t>(top, tiles_, view<int32_t>(sender.release()), kBlock, digits, 1);
    }

    const Workspace& space_;
    Ints padded_digits_;
    Ints digits_;
    Ints run_starts_;
    Ints ends_;
    int32_t shift_;
    int32_t bits_;
    Out<int32_t> table_;
    int64_t tiles_;
};

NPS_DEVICE void send_entries(Sender& sender, const StagedArrays& from, const EntryArrays& to,
                             const Ints& origins, Segment entries) {
    for (int32_t k = 0; k < 3; ++k) {
        from.send(sender, k, to.at[k], entries.begin, origins, length_of(entries));
    }
}

// A key outside [0, limit) is reported, and counts as the nearest one inside.
struct SortFirstDigit {
    static constexpr const char* name = "bucket_first";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, int32_t tile,
                                 int32_t index_width, int32_t width, int32_t bits,
                                 Out<int32_t> table, int32_t limit, In<uint8_t> keys,
                                 In<uint8_t> indices, In<uint8_t> data, Out<uint8_t> out_keys,
                                 Out<uint8_t> out_indices, Out<uint8_t> out_data,
                                 Out<int32_t> sorted_keys) {
        if (item == 0) {
            store(sorted_keys, 0, int32_t{0});
            store(sorted_keys, size + 1, limit + 1);
        }
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Interleaver interleaver(ub, space);
        StagedArrays arrays;
        arrays.add(ub, keys, 4, space.room);
        arrays.add(ub, indices, index_width, space.room);
        arrays.add(ub, data, width, space.room);
        const DigitSorter sorter(ub, space, 0, bits, table, (size + tile - 1) / tile);
        Sender sender(ub, space, larger(index_width, width));
        const Ints own_keys = view<int32_t>(arrays.tile(0)), origins = ub.take<int32_t>(space.room);
        const Segment own = span_of(item, span, size);
        Fault fault = Fault::none;
        for (int64_t number = own.begin / tile; number * tile < own.end; ++number) {
            const Segment entries = span_of(number, tile, size);
            const int32_t count = length_of(entries);
            order<Event::V_MTE2>();
            arrays.fetch(0, entries.begin, count);
            order<Event::MTE2_V>();
            if (!space.are_between(own_keys, 0, limit - 1, count)) {
                fault = Fault::bad_index;
                at_least(own_keys, own_keys, 0, count);
                at_most(own_keys, own_keys, limit - 1, count);
            }
            plus_scalar(own_keys, own_keys, 1, count);
            sorter.sort(own_keys, space.places, origins, count);
            send_entries(sender, arrays, {{out_keys, out_indices, out_data}}, origins, entries);
            if (table != nullptr) sorter.note_pieces(interleaver, sender, number, entries);
        }
        return fault;
    }
};

// Reads the last pass's pieces in order. With no table to fill, it writes them as they come. In
// `scratch` the keys, indices and values follow each other, with `pitch` elements each.
struct SortNextDigit {
    static constexpr const char* name = "bucket_next";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, int32_t tile,
                                 int32_t index_width, int32_t width, int32_t shift, int32_t bits,
                                 Out<int32_t> table, In<int32_t> offsets, In<int32_t> sources,
                                 int64_t pieces, In<uint8_t> scratch, int64_t pitch,
                                 Out<uint8_t> out_keys, Out<uint8_t> out_indices,
                                 Out<uint8_t> out_data) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        StagedArrays arrays;
        if (index_width == 4 && width == 4) {
            arrays.stack(ub, scratch, 3, pitch, 2 * space.room);
        } else {
            arrays.add(ub, scratch, 4, 2 * space.room);
            arrays.add(ub, scratch + 4 * pitch, index_width, 2 * space.room);
            arrays.add(ub, scratch + (4 + index_width) * pitch, width, 2 * space.room);
        }
        const DigitSorter sorter(ub, space, shift, bits, table, (steps + tile - 1) / tile);
        Sender sender(ub, space, larger(index_width, width));
        const Segment own = span_of(item, span, steps);
        PieceTiles tiles(ub, space, arrays, offsets, sources, pieces, own, tile);
        for (int64_t number = own.begin / tile; tiles.advance(); ++number) {
            if (tiles.size() > 0) {
                const Ints origins = tiles.fetch();
                if (table != nullptr) sorter.sort(arrays, origins, tiles.size());
                send_entries(sender, arrays, {{out_keys, out_indices, out_data}}, origins,
                             tiles.entries());
            }
            if (table != nullptr) {
                sorter.note_pieces(tiles.interleaver(), sender, number, tiles.entries());
            }
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
