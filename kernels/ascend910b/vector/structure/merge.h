// Combines two canonical matrices over the union of their patterns. A tile holds entries of both.
// Each of A's finds its place in B's row by bisection, and the two are then interleaved. An item is
// a core's span of the steps, which are the entries of both and the elements of one indptr.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/row_tiles.h"
#include "kernels/ascend910b/vector/structure/packed.h"
#include "kernels/common/structure/merge.h"

namespace nps::vec {

// left = left (operation) right.
struct Combination {
    template <class T>
    NPS_DEVICE void run() const {
        if constexpr (is_float16<T>) {
            const Floats a = view<float>(space.spare(0)), b = view<float>(space.spare(1));
            cast(a, view<Part<T>>(left), AscendC::RoundMode::CAST_NONE, count);
            cast(b, view<Part<T>>(right), AscendC::RoundMode::CAST_NONE, count);
            combine_floats(a, b, count);
            cast(view<Part<T>>(left), a, AscendC::RoundMode::CAST_RINT, count);
        } else if constexpr (has_vector_arithmetic<T>) {
            if (is_complex<T> && operation == Combine::multiply) return multiply_complex();
            combine_floats(view<float>(left), view<float>(right), count * kParts<T>);
        } else {
            order<Event::V_S>();
            for (int32_t i = 0; i < count; ++i) {
                set_value(left, i, combine(operation, value_at<T>(left, i), value_at<T>(right, i)));
            }
            order<Event::S_V>();
        }
    }

    NPS_DEVICE void combine_floats(const Floats& a, const Floats& b, int32_t floats) const {
        if (operation == Combine::add) return plus(a, a, b, floats);
        if (operation == Combine::subtract) return minus(a, a, b, floats);
        times(a, a, b, floats);
    }

    NPS_DEVICE void multiply_complex() const {
        const int32_t plane = space.room;
        const Floats a = view<float>(space.spare(0)), b = view<float>(space.spare(2));
        const Floats product = view<float>(right), other = view<float>(left);
        split_planes(a, plane, view<float>(left), 2 * count);
        split_planes(b, plane, view<float>(right), 2 * count);
        times(product, a, b, count);
        times(other, a[plane], b[plane], count);
        minus(product, product, other, count);
        times(product[plane], a, b[plane], count);
        times(other, a[plane], b, count);
        plus(product[plane], product[plane], other, count);
        join_planes(space, view<float>(left), product, plane, count);
    }

    const Workspace& space;
    Combine operation;
    Bytes left;
    Bytes right;
    int32_t count;
};

// One matrix's part of a tile.
struct MergeSide {
    NPS_DEVICE int32_t size() const { return length_of(entries); }

    In<int32_t> indptr;
    In<int32_t> indices;
    In<uint8_t> data;
    Segment entries;
};

// The union of a tile's entries. In its arrays A's entries come first, then B's, and last a zero.
class UnionTiles {
  public:
    __aicore__ UnionTiles(UnifiedBuffer& ub, const Workspace& space, MergeSide a, MergeSide b,
                          int64_t rows, int32_t width, Segment steps, int32_t tile)
        : space_(space),
          interleaver_(ub, space),
          a_starts_(ub, space),
          b_starts_(ub, space),
          indices_(ub.take<int32_t>(space.room)),
          values_(ub.take<uint8_t>(space.room * width)),
          firsts_(ub.take<int32_t>(space.room)),
          seconds_(ub.take<int32_t>(space.room)),
          kept_(ub.take<int32_t>(space.room)),
          a_(a),
          b_(b),
          last_(rows),
          width_(width),
          steps_(steps),
          tile_(tile) {
        fill(view<int32_t>(values_[zero_at() * width]), 0, kBlock * width);
        cut({0, steps.begin > 0 ? rows + 1 : 0}, -1, 0);
    }

    NPS_DEVICE bool advance() {
        if (steps_.begin == steps_.end) return false;
        const int64_t guess = rows_.end + length_of(rows_);
        steps_.begin = smaller(steps_.begin + tile_, steps_.end);
        const int32_t slack = steps_.begin < steps_.end ? tile_ / 16 : 0;
        cut({rows_.end, smaller(rows_.end + tile_, last_ + 1)}, guess, slack);
        return true;
    }

    // Returns the size of the union, or -1 if the indices are out of order or may have been cut
    // down to int32.
    NPS_DEVICE int32_t unite() const {
        if (a_.size() < 0 || b_.size() < 0) return -1;
        // The entries come first, so that the wait for the starts covers theirs.
        order<Event::V_MTE2>();
        fetch(a_, 0);
        fetch(b_, b_at());
        a_starts_.load(a_.indptr, rows_, a_.entries);
        b_starts_.load(b_.indptr, rows_, b_.entries);
        if (size() == 0) return 0;
        order<Event::MTE2_V>();
        if (!space_.are_between(indices_, 0, INT32_MAX - 1, a_.size()) ||
            !space_.are_between(indices_[b_at()], 0, INT32_MAX - 1, b_.size())) {
            return -1;
        }
        const Ints ranks = seconds_, partners = kept_, merged = firsts_;
        if (a_.size() > 0) {
            if (!find_partners(ranks, partners)) return -1;
        }
        if (b_.size() > 0) plus_scalar(partners[b_at()], space_.places, 4 * b_at(), b_.size());
        // Counted from B's first entry, as the interleaver counts the numbers.
        const Ints own = space_.spare(3);
        if (a_.size() > 0) plus_scalar(own, space_.places, -4 * b_at(), a_.size());
        interleaver_.interleave(merged, ranks, own, a_.size(), b_.size());
        plus_scalar(merged, merged, 4 * b_at(), size());
        return drop_partners(merged, partners);
    }

    // Leaves only the entries of the union at the places `live`.
    NPS_DEVICE void narrow_to(const Ints& live, int32_t count) const {
        gather(space_.spare(0), firsts_, live, count);
        copy(firsts_, space_.spare(0), count);
        gather(space_.spare(0), kept_, live, count);
        copy(kept_, space_.spare(0), count);
    }

    // Each matrix's values on the union. Afterwards `scratch` is free.
    NPS_DEVICE void spread(const Bytes& left, const Bytes& right, int32_t count) const {
        at_most(seconds_, seconds_, 4 * zero_at(), count);
        space_.move(right, values_, seconds_, count, width_, space_.room);
        const Ints origins = seconds_;
        plus_scalar(origins, firsts_, 4 - 4 * b_at(), count);
        at_most(origins, origins, 1, count);
        times_scalar(origins, origins, 4 * zero_at(), count);
        greatest(origins, origins, firsts_, count);
        space_.move(left, values_, origins, count, width_, space_.room);
    }

    NPS_DEVICE Ints scratch() const { return seconds_; }

    NPS_DEVICE void send_pattern(Sender& sender, PackedPart& part, Out<int32_t> indices,
                                 int32_t count) const {
        if (count > 0) {
            gather(sender.ints(), indices_, firsts_, count);
            sender.send(indices + part.end(), count);
        }
        const int32_t rows = length_of(rows_);
        if (rows > 0) plus(seconds_, a_starts_.places(), b_starts_.places(), rows);
        part.close_tile(space_, sender, seconds_, rows, kept_, count, size());
    }

    // Where the next tile will begin.
    NPS_DEVICE int64_t next_row() const { return rows_.end; }
    NPS_DEVICE int64_t next_entry() const { return a_.entries.end + b_.entries.end; }

  private:
    NPS_DEVICE int32_t size() const { return a_.size() + b_.size(); }
    NPS_DEVICE int32_t b_at() const { return round_up(a_.size(), 32); }
    NPS_DEVICE int32_t zero_at() const { return space_.room - 32; }

    // A cut inside a row has to search its indices in global memory. So it moves back to the row's
    // start, if that is fewer than `slack` steps away.
    NPS_DEVICE void cut(Segment candidates, int64_t guess, int32_t slack) {
        const StepsBeforeRowOfBoth<int32_t> before = {a_.indptr, b_.indptr};
        const int64_t row = first_reaching(before, candidates, guess, steps_.begin);
        MergeCut at = {0, 0, 0};
        if (row > last_) {
            at = {0, load(a_.indptr, last_), load(b_.indptr, last_)};
        } else if (row > 0) {
            const int64_t start = before(row - 1) + 1;
            if (steps_.begin - start < slack) steps_.begin = start;
            const Pattern<int32_t> a = {a_.indptr + row - 1, a_.indices, INT32_MAX};
            const Pattern<int32_t> b = {b_.indptr + row - 1, b_.indices, INT32_MAX};
            at = cut_union(steps_.begin - row, a, b, 1);
        }
        rows_ = {rows_.end, row};
        a_.entries = {a_.entries.end, at.a};
        b_.entries = {b_.entries.end, at.b};
    }

    NPS_DEVICE void fetch(const MergeSide& side, int32_t at) const {
        if (side.size() == 0) return;
        copy_in<int32_t>(indices_[at], side.indices + side.entries.begin, side.size());
        copy_range_in(values_[at * width_], side.data, side.entries, width_);
    }

    // For each of A's entries: its place among B's, and the place of B's entry with the same
    // index. One that has none gets a place of its own beyond the zero.
    NPS_DEVICE bool find_partners(const Ints& ranks, const Ints& partners) const {
        const int32_t count = a_.size(), pieces = length_of(rows_) + 1;
        const Ints ends = firsts_, b_indices = indices_[b_at()];
        const Ints missing = space_.spare(0), other = space_.spare(1);
        b_starts_.begins_of(other, space_.places, pieces);
        minus(other, b_starts_.places(), other, pieces);
        const int32_t longest = static_cast<int32_t>(space_.hull_of(other, pieces).end / 4);
        interleaver_.rank(partners, a_starts_.places(), pieces - 1, count);
        b_starts_.begins_of(ranks, partners, count);
        b_starts_.ends_of(ends, partners, count);
        skip_smaller(space_, ranks, ends, b_indices, indices_, count, longest);

        gather(missing, b_indices, ranks, count);
        minus(missing, missing, indices_, count);
        minus(other, ranks, ends, count);
        plus_scalar(other, other, 1, count);
        greatest(missing, missing, other, count);
        at_least(missing, missing, 0, count);
        at_most(missing, missing, 1, count);
        plus_scalar(other, space_.places, 4 * zero_at(), count);
        times(missing, missing, other, count);
        plus_scalar(partners, ranks, 4 * b_at(), count);
        greatest(partners, partners, missing, count);

        space_.one_back(other, ranks, count);
        return space_.are_in_order(other, ranks, count);
    }

    // An entry of B follows the one of A whose partner it is, and is its own partner.
    NPS_DEVICE int32_t drop_partners(const Ints& merged, const Ints& partners) const {
        const Ints all = space_.spare(0), before = space_.spare(1);
        gather(all, partners, merged, size());
        space_.one_back(before, all, size());
        fill(before, -1, 1);
        space_.mask.mark_equal(all, before, size());
        space_.mask.invert(size());
        const int32_t count = space_.mask.compress(seconds_, all, size());
        space_.mask.compress(kept_, space_.places, size());
        space_.mask.compress(all, merged, size());
        copy(firsts_, all, count);
        return count;
    }

    const Workspace& space_;
    Interleaver interleaver_;
    TileStarts a_starts_;
    TileStarts b_starts_;
    Ints indices_;
    Bytes values_;
    // For each entry of the union: its place in the arrays, that of B's value, and its place in
    // the interleaved entries.
    Ints firsts_;
    Ints seconds_;
    Ints kept_;
    MergeSide a_;
    MergeSide b_;
    int64_t last_;
    int32_t width_;
    Segment steps_;
    int32_t tile_;
    Segment rows_ = {0, 0};
};

// With `out_second` it only aligns: both matrices' values are written, and no zero is dropped.
struct MergeTiled {
    static constexpr const char* name = "merge";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, In<int32_t> is_broken, int64_t rows,
                                 In<int32_t> a_indptr, In<int32_t> a_indices, In<uint8_t> a_data,
                                 In<int32_t> b_indptr, In<int32_t> b_indices, In<uint8_t> b_data,
                                 Combine operation, DType dtype, int32_t width,
                                 Out<int32_t> out_indptr, Out<int32_t> out_indices,
                                 Out<uint8_t> out_data, Out<uint8_t> out_second,
                                 Out<int64_t> tallies) {
        if (load(is_broken, 0) != 0) return PackedPart::give_up(tallies, item);
        const Segment own =
            span_of(item, span, StepsBeforeRowOfBoth<int32_t>{a_indptr, b_indptr}(rows) + 1);
        const int32_t tile = smaller(round_up(length_of(own), kLanes), largest_tile(width));
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        Sender sender(ub, space, width);
        const Bytes other = ub.take<uint8_t>(space.room * width);
        UnionTiles tiles(ub, space, {a_indptr, a_indices, a_data, {0, 0}},
                         {b_indptr, b_indices, b_data, {0, 0}}, rows, width, own, tile);
        PackedPart part(out_indptr, tiles.next_row(), tiles.next_entry());
        while (tiles.advance()) {
            int32_t count = tiles.unite();
            if (count < 0) return PackedPart::give_up(tallies, item);
            if (count > 0) {
                tiles.spread(sender.tile(), other, count);
                if (out_second == nullptr) {
                    run_as_ring(dtype, Combination{space, operation, sender.tile(), other, count});
                    count = drop_zeros(space, tiles, sender.tile(), other, dtype, width, count);
                }
            }
            if (count > 0) {
                sender.send(out_data + part.end() * width, count * width);
                if (out_second != nullptr) {
                    copy_bytes(sender.tile(), other, count * width);
                    sender.send(out_second + part.end() * width, count * width);
                }
            }
            tiles.send_pattern(sender, part, out_indices, count);
        }
        return part.finish(tallies, item);
    }

    // Much of a tile's time is the latency of its steps, so it is as large as UB allows. The kernel
    // takes 13 tiles of words and 4 of values, and a little for the mask and for alignment.
    NPS_DEVICE static int32_t largest_tile(int32_t width) {
        const int32_t room = (UnifiedBuffer::kBytes - 2048) / (13 * 4 + 4 * larger(width, 4));
        return room / kLanes * kLanes - 2 * kLanes;
    }

    NPS_DEVICE static int32_t drop_zeros(const Workspace& space, const UnionTiles& tiles,
                                         const Bytes& values, const Bytes& spare, DType dtype,
                                         int32_t width, int32_t size) {
        mark_non_zeros(space, values, dtype, width, size);
        const int32_t count = space.mask.compress(tiles.scratch(), space.places, size);
        if (count == 0 || count == size) return count;
        tiles.narrow_to(tiles.scratch(), count);
        space.move(spare, values, tiles.scratch(), count, width, size);
        copy_bytes(values, spare, count * width);
        return count;
    }

    NPS_DEVICE static void copy_bytes(const Bytes& to, const Bytes& from, int32_t bytes) {
        copy(view<int32_t>(to), view<int32_t>(from), (bytes + 3) / 4);
    }
};

}  // namespace nps::vec
