// A result with fewer entries than its operands is made in one pass. Each core packs its part from
// where its operands' entries begin, in arrays of their size. The host then learns the total, and
// unless nothing was dropped a second launch copies the parts together. An item is a core.
#pragma once

#include "kernels/ascend910b/vector/relay.h"
#include "kernels/ascend910b/vector/search.h"

namespace nps::vec {

// What a core notes of its part. A negative count asks for the generic kernels instead.
namespace tally {
enum Field : int32_t { first_row, end_row, first_entry, count, fields };
}

class PackedPart {
  public:
    __aicore__ PackedPart(Out<int32_t> indptr, int64_t first_row, int64_t first_entry)
        : indptr_(indptr), rows_{first_row, first_row}, entries_{first_entry, first_entry} {}

    NPS_DEVICE int64_t end() const { return entries_.end; }

    // Ends a tile of `size` entries, of which those at the rising places `kept` have been written.
    // Its rows began at the places `starts`.
    NPS_DEVICE void close_tile(const Workspace& space, Sender& sender, const Ints& starts,
                               int32_t rows, const Ints& kept, int32_t count, int32_t size) {
        if (rows > 0) {
            const Ints at = sender.ints(), ends = space.spare(3);
            plus_scalar(at, starts, 4 * (count - size), rows);
            at_least(at, at, 0, rows);
            at_most(ends, starts, 4 * count, rows);
            skip_smaller(space, at, ends, kept, starts, rows, smaller(size - count, count));
            shift_right(at, at, 2, rows);
            plus_scalar(at, at, static_cast<int32_t>(entries_.end), rows);
            sender.send(indptr_ + rows_.end, rows);
        }
        rows_.end += rows;
        entries_.end += count;
    }

    NPS_DEVICE Fault finish(Out<int64_t> tallies, int64_t item) const {
        const Out<int64_t> own = tallies + item * tally::fields;
        store(own, tally::first_row, rows_.begin);
        store(own, tally::end_row, rows_.end);
        store(own, tally::first_entry, entries_.begin);
        store(own, tally::count, entries_.end - entries_.begin);
        return Fault::none;
    }

    NPS_DEVICE static Fault give_up(Out<int64_t> tallies, int64_t item) {
        store(tallies, item * tally::fields + tally::count, int64_t{-1});
        return Fault::none;
    }

  private:
    Out<int32_t> indptr_;
    Segment rows_;
    Segment entries_;
};

NPS_DEVICE int64_t entries_before(In<int64_t> tallies, int64_t part) {
    int64_t total = 0;
    for (int64_t k = 0; k < part; ++k) {
        const int64_t count = load(tallies, k * tally::fields + tally::count);
        if (count < 0) return -1;
        total += count;
    }
    return total;
}

struct SumTallies {
    static constexpr const char* name = "sum_parts";

    NPS_DEVICE static Fault body(int64_t, In<int64_t> tallies, int64_t parts, Out<int64_t> total) {
        store(total, 0, entries_before(tallies, parts));
        return Fault::none;
    }
};

// Also corrects indptr, in place. The second array of values may be null.
struct JoinParts {
    static constexpr const char* name = "join_parts";

    NPS_DEVICE static Fault body(int64_t item, int64_t parts, In<int64_t> tallies, int64_t total,
                                 Out<int32_t> indptr, int32_t index_width, In<uint8_t> indices,
                                 Out<uint8_t> out_indices, int32_t width, In<uint8_t> data,
                                 Out<uint8_t> out_data, In<uint8_t> second,
                                 Out<uint8_t> out_second) {
        if (entries_before(tallies, parts) != total) return Fault::changed;
        const In<int64_t> own = tallies + item * tally::fields;
        const Segment rows = load_segment<int64_t>(own, tally::first_row);
        const int64_t from = load(own, tally::first_entry), count = load(own, tally::count);
        const int64_t to = entries_before(tallies, item);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<int32_t> starts(ub, indptr, rows);
        OutputTiles<int32_t> moved(ub, indptr + rows.begin);
        while (starts.advance()) {
            plus_scalar(moved.tile(), starts.tile(), static_cast<int32_t>(to - from),
                        starts.size());
            moved.send(starts.size());
        }
        Relay relay(ub);
        relay.copy(out_indices + to * index_width, indices + from * index_width,
                   count * index_width);
        relay.copy(out_data + to * width, data + from * width, count * width);
        if (second != nullptr) {
            relay.copy(out_second + to * width, second + from * width, count * width);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
