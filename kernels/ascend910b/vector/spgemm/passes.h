// The kernels that make A @ B from its numbered products. An item is a core, with an equal share of
// the products. `numbering` has, one after the other, each row's first entry, its first product,
// and each entry's first product; all three end with one more.
#pragma once

#include "kernels/ascend910b/vector/spgemm/sieves.h"

namespace nps::vec::spgemm {

// What a kernel is told of the values, in one argument.
NPS_DEVICE Form unpacked(uint32_t form) {
    return {static_cast<DType>(form & 0xff), static_cast<DType>(form >> 8 & 0xff),
            static_cast<int32_t>(form >> 16 & 0xff)};
}

inline constexpr uint32_t kDropsZeros = 1 << 24;
inline constexpr uint32_t kRoomBySieve = 1 << 25;  // and not for every product
inline constexpr uint32_t kSmallSources = 1 << 26;

constexpr uint32_t form_of(DType held, DType result, int64_t words) {
    return static_cast<uint32_t>(held) | static_cast<uint32_t>(result) << 8 | words << 16;
}

// Writes the columns and terms of the long rows, in stored order.
struct ExpandLongRows {
    static constexpr const char* name = "spgemm_expand";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> numbering,
                                 In<int32_t> sources, In<int32_t> a_data, In<int32_t> b_indices,
                                 In<int32_t> b_data, int32_t columns, uint32_t form, int64_t rows,
                                 In<int32_t> long_starts, Out<int32_t> long_columns,
                                 Out<int32_t> long_terms) {
        const In<int32_t> starts = numbering + rows + 1, offsets = starts + rows + 1;
        const int64_t total = load(long_starts, rows), end = total * (core + 1) / cores;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Pool pool(ub, unpacked(form));
        TermTiles tiles(
            ub, {offsets, sources, a_data, b_indices, b_data, columns, (form & kSmallSources) != 0},
            pool);
        const Keying plain = {0, 0, kPadKey, 0, 1, pool.places(), pool.places(), 0};
        for (int64_t at = total * core / cores; at < end;) {
            const int64_t row = first_above(long_starts, {0, rows}, at) - 1;
            const Segment own = load_segment<int32_t>(long_starts, row);
            const int64_t first = load(starts, row) + at - own.begin;
            Segment entries = load_segment<int32_t>(numbering, row);
            entries.begin = first_above(offsets, entries, first) - 1;
            tiles.start(entries, {first, first + smaller(own.end, end) - at});
            while (!tiles.is_done()) {
                pool.truncate(0);
                tiles.append(pool, plain);
                if (pool.size() == 0) continue;
                pool.send(long_columns + at, long_terms + at * pool.ring().words());
                at += pool.size();
            }
        }
        return tiles.fault();
    }
};

// `shares` gets three lists: each core's number of entries, where they start, and its first row.
template <class Sieve, class... Members>
struct MultiplyShares {
    static constexpr const char* name = "spgemm_values";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> numbering,
                                 In<int32_t> sources, In<int32_t> a_data, In<int32_t> b_indices,
                                 In<int32_t> b_data, int32_t columns, uint32_t form, int64_t rows,
                                 In<int32_t> long_starts, In<int32_t> long_columns,
                                 In<int32_t> long_terms, Out<int32_t> indices, Out<int32_t> data,
                                 Out<int32_t> shares, Members... members) {
        const In<int32_t> starts = numbering + rows + 1, offsets = starts + rows + 1;
        const Sieve sieve = {members...};
        const NumberedRows numbered = {rows,
                                       numbering,
                                       starts,
                                       long_starts,
                                       long_columns,
                                       long_terms,
                                       long_starts != nullptr ? sieve.mask_starts() : nullptr};
        const Cut first = numbered.cut(core, cores), last = numbered.cut(core + 1, cores);
        Segment room = {numbered.products_before(first), numbered.products_before(last)};
        if ((form & kRoomBySieve) != 0) {
            room = {sieve.room_before(numbered, first, core),
                    sieve.room_before(numbered, last, core + 1)};
        }
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        ShareMultiplier<Sieve> multiplier(
            ub, {offsets, sources, a_data, b_indices, b_data, columns, (form & kSmallSources) != 0},
            numbered, unpacked(form), (form & kDropsZeros) != 0, sieve, room.end - room.begin,
            shares + 3 * cores, indices + room.begin, data + room.begin * unpacked(form).words);
        multiplier.multiply(first, last);
        store(shares, core, multiplier.written());
        store(shares, cores + core, static_cast<int32_t>(room.begin));
        store(shares, 2 * cores + core, static_cast<int32_t>(first.row + (first.skipped > 0)));
        return multiplier.fault();
    }
};

using MultiplyForLargest = MultiplyShares<KeepsLargest, int32_t, uint64_t>;

template <bool Complement>
using MultiplyUnderMask = MultiplyShares<KeepsMasked<Complement>, In<int32_t>, In<int32_t>>;

// Closes the gaps between the shares. `bases` has the running sums of their sizes. Where there are
// no gaps, `indices` is null and only indptr is written.
struct JoinShares {
    static constexpr const char* name = "spgemm_join";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> shares, In<int32_t> bases,
                                 int64_t rows, int64_t words, In<int32_t> share_indices,
                                 In<int32_t> share_data, Out<int32_t> indptr, Out<int32_t> indices,
                                 Out<int32_t> data) {
        const Segment to = load_segment<int32_t>(bases, core);
        const int64_t from = load(shares, cores + core), size = to.end - to.begin;
        const int64_t first_row = load(shares, 2 * cores + core);
        const int64_t end_row = core + 1 == cores ? rows : load(shares, 2 * cores + core + 1);
        if (core + 1 == cores) store(indptr, rows, static_cast<int32_t>(to.end));
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        move(ub, indptr + first_row, shares + 3 * cores + first_row, end_row - first_row,
             static_cast<int32_t>(to.begin));
        if (indices == nullptr) return Fault::none;
        move(ub, indices + to.begin, share_indices + from, size, 0);
        move(ub, data + to.begin * words, share_data + from * words, size * words, 0);
        return Fault::none;
    }

    NPS_DEVICE static void move(UnifiedBuffer& ub, Out<int32_t> to, In<int32_t> from, int64_t count,
                                int32_t addend) {
        InputTiles<int32_t> input(ub, from, {0, count});
        OutputTiles<int32_t> output(ub, to);
        while (input.advance()) {
            plus_scalar(output.tile(), input.tile(), addend, input.size());
            output.send(input.size());
        }
    }
};

// Holds a planned pattern against the one found, word by word. An item is a span of both.
struct ComparePattern {
    static constexpr const char* name = "spgemm_compare";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, bool sizes_agree,
                                 In<int32_t> planned, In<int32_t> found) {
        if (!sizes_agree) return Fault::changed;
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<int32_t> a(ub, planned, own), b(ub, found, own);
        const Ints scratch = ub.take<int32_t>(kTile);
        const Mask mask(ub, kTile);
        while (a.advance() && b.advance()) {
            mask.mark_equal(a.tile(), b.tile(), a.size());
            if (mask.compress(scratch, a.tile(), a.size()) < a.size()) return Fault::changed;
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::spgemm
