// What the tile operations share in one core's UB, and the first of them: moving values of any
// width. A *place* is four times an element's number, which is how `gather` counts.
#pragma once

#include "kernels/ascend910b/vector/ranks.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec {

using Bytes = Tile<uint8_t>;

// Every operation that is given a workspace may overwrite its mask and its four spare tiles.
struct Workspace {
    // `size` is a multiple of kLanes, up to 3,968. Tiles have room for a little more.
    __aicore__ Workspace(UnifiedBuffer& ub, int32_t size)
        : room(size + 2 * kLanes),
          sorter(ub, room),
          mask(ub, room),
          places(take_places(ub, room)) {}

    NPS_DEVICE Ints spare(int32_t which) const { return sorter.spare(which); }

    NPS_DEVICE bool are_between(const Ints& values, int32_t least, int32_t most,
                                int32_t count) const {
        return count == 0 || mask.count_between(values, least, most, spare(3), count) == count;
    }

    // Whether no a[i] exceeds b[i].
    NPS_DEVICE bool are_in_order(const Ints& a, const Ints& b, int32_t count) const {
        greatest(spare(3), a, b, count);
        mask.mark_equal(spare(3), b, count);
        return mask.compress(spare(3), b, count) == count;
    }

    // to[i] = from[i - 1], and the first stays.
    NPS_DEVICE void one_back(const Ints& to, const Ints& from, int32_t count) const {
        plus_scalar(spare(3), places, -4, count);
        at_least(spare(3), spare(3), 0, count);
        gather(to, from, spare(3), count);
    }

    // From the least of the values to the greatest.
    NPS_DEVICE Segment hull_of(const Ints& values, int32_t count) const {
        copy(spare(2), values, count);
        copy(spare(3), values, count);
        return hull(spare(2), spare(3), count);
    }

    // to[i] is the value at origins[i] among the first `extent` of `from`, which are at most twice
    // the room. The chip gathers only elements of two and four bytes.
    NPS_DEVICE void move(const Bytes& to, const Bytes& from, const Ints& origins, int32_t count,
                         int32_t width, int32_t extent) const {
        if (width == 4) return gather(view<int32_t>(to), view<int32_t>(from), origins, count);
        if (width > 4) {
            return move_words(view<int32_t>(to), view<int32_t>(from), origins, count, width / 8);
        }
        shift_right(spare(0), origins, 1, count);
        if (width == 2) return gather(view<uint16_t>(to), view<uint16_t>(from), spare(0), count);
        const Tile<half> wide = view<half>(spare(1)), moved = view<half>(spare(2));
        cast(wide, from, AscendC::RoundMode::CAST_NONE, extent);
        gather(moved, wide, spare(0), count);
        cast(to, moved, AscendC::RoundMode::CAST_NONE, count);
    }

    int32_t room;
    Sorter sorter;
    Mask mask;
    Ints places;

  private:
    // For values of 2^shift words.
    NPS_DEVICE void move_words(const Ints& to, const Ints& from, const Ints& origins, int32_t count,
                               int32_t shift) const {
        const Ints at = spare(0), value = spare(1), word = spare(2);
        const int32_t words = count << shift, most = smaller(words, room);
        shift_right(value, places, 2 + shift, most);
        shift_left(value, value, 2, most);
        bit_field(word, places, 0, 2 + shift, most);
        for (int32_t done = 0; done < words; done += room) {
            const int32_t part = smaller(words - done, room);
            gather(at, origins, value, part, 4 * (done >> shift));
            shift_left(at, at, shift, part);
            plus(at, at, word, part);
            gather(to[done], from, at, part);
        }
    }
};

// Sends tiles to global memory, each while the vector unit makes the next.
class Sender {
  public:
    __aicore__ Sender(UnifiedBuffer& ub, const Workspace& space, int32_t widest)
        : space_(space),
          half_(space.room * larger(widest, 4)),
          pair_(ub.take<uint8_t>(2 * half_)) {}

    // For the vector unit to fill.
    NPS_DEVICE Bytes tile() const { return pair_[first_]; }
    NPS_DEVICE Ints ints() const { return view<int32_t>(tile()); }

    // Returns the filled tile, of which the caller starts a copy at once.
    NPS_DEVICE Bytes release() {
        const Bytes filled = tile();
        order<Event::MTE3_V>();
        order<Event::V_MTE3>();
        first_ = half_ - first_;
        return filled;
    }

    NPS_DEVICE void send(Out<uint8_t> to, int32_t bytes) {
        copy_out<uint8_t>(to, release(), bytes);
    }

    NPS_DEVICE void send(Out<int32_t> to, int32_t count) {
        copy_out<int32_t>(to, view<int32_t>(release()), count);
    }

    // Writes from element `at` on what Workspace::move gives.
    NPS_DEVICE void send_moved(Out<uint8_t> array, int64_t at, const Bytes& from,
                               const Ints& origins, int32_t count, int32_t width, int32_t extent) {
        space_.move(tile(), from, origins, count, width, extent);
        send(array + at * width, count * width);
    }

  private:
    const Workspace& space_;
    int32_t half_;
    Bytes pair_;
    int32_t first_ = 0;
};

// A tile for `span` elements or steps, in a kernel whose widest array has that width.
NPS_DEVICE int32_t tile_for(int64_t span, int32_t widest) {
    return static_cast<int32_t>(
        smaller<int64_t>(round_up(span, kLanes), widest <= 4 ? kTile : kTile / 2));
}

NPS_DEVICE void copy_range_in(const Bytes& to, In<uint8_t> array, Segment range, int32_t width) {
    if (range.begin == range.end) return;
    copy_in<uint8_t>(to, array + range.begin * width, length_of(range) * width);
}

}  // namespace nps::vec
