// Numbers the products of A @ B: by entry of A, and then by row. An item is a span of either.
// These kernels check A and B's indptr, and later ones read only what these wrote.
#pragma once

#include "kernels/ascend910b/vector/fetch.h"
#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/spgemm/pool.h"
#include "kernels/common/structure/tile.h"

namespace nps::vec::spgemm {

// Entries or rows in a tile. The workspace is larger, for the sake of the fetcher's window.
inline constexpr int32_t kPlanTile = 1024;

NPS_DEVICE int32_t workspace_for(int64_t span) {
    return 3 * smaller(tile_for(span + 1, 4), kPlanTile);
}

// Waits for all that used the tile before, and fills it for the vector unit.
NPS_DEVICE void reload(const Ints& tile, In<int32_t> from, int32_t count) {
    order<Event::V_MTE2>();
    copy_in<int32_t>(tile, from, count);
    order<Event::MTE2_V>();
    order<Event::MTE3_V>();
}

// For each entry of A, where its row of B starts and how long it is.
struct LocateFactors {
    static constexpr const char* name = "spgemm_plan";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> a_indices,
                                 In<int32_t> b_indptr, int32_t b_rows, int32_t b_entries,
                                 Out<int32_t> sources, Out<int32_t> lengths) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, workspace_for(length_of(own)));
        const Fetcher fetcher(ub, space);
        const Ints rows = ub.take<int32_t>(kPlanTile), stored = view<int32_t>(fetcher.staged());
        const Ints begins = ub.take<int32_t>(kPlanTile), ends = ub.take<int32_t>(kPlanTile);
        // Where all of it fits, one copy of B's indptr serves every tile.
        const bool is_kept = b_rows < kBlock * space.room && length_of(own) > kPlanTile;
        if (is_kept) copy_in<int32_t>(stored, b_indptr, b_rows + 1);
        for (int64_t first = own.begin; first < own.end; first += kPlanTile) {
            const int32_t count = length_of({first, smaller(first + kPlanTile, own.end)});
            reload(rows, a_indices + first, count);
            if (b_rows == 0 || !space.are_between(rows, 0, b_rows - 1, count)) {
                return Fault::bad_index;
            }
            if (is_kept) {
                shift_left(rows, rows, 2, count);
            } else {
                fetcher.fetch(reinterpret_cast<In<uint8_t>>(b_indptr), 4, 2, rows, count);
            }
            gather(begins, stored, rows, count);
            gather(ends, stored, rows, count, 4);
            if (!space.are_between(begins, 0, b_entries, count) ||
                !space.are_between(ends, 0, b_entries, count) ||
                !space.are_in_order(begins, ends, count)) {
                return Fault::bad_indptr;
            }
            minus(ends, ends, begins, count);
            order<Event::V_MTE3>();
            copy_out<int32_t>(sources + first, begins, count);
            copy_out<int32_t>(lengths + first, ends, count);
        }
        return Fault::none;
    }
};

// One core takes a row in a bounded number of passes if its products or its columns are this few.
inline constexpr int32_t kMostInCore = 12'288;

// A row with this few products passes through a core's pool in one piece.
inline constexpr int32_t kOnePiece = 1024;

// For each row and one more, its first entry and first product. A long row, which no one core
// should take, has its number of products in `long_lengths`, and others have zero. `summary` starts
// as zeros. It gets the exact number of products, 1 if any row is long, 1 if any has over
// kOnePiece, and 1 if a core could not take a long one even at need. Where that number leaves
// int32, the rest means nothing. A row is also long if it has much of a mask, whose checked indptr
// is `mask_starts`, or null. If the mask screens products, whose values have `screened_words`, a
// row with little of it takes one pass, as if it had few columns.
struct NumberRows {
    static constexpr const char* name = "spgemm_rows";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t rows, In<int32_t> a_indptr,
                                 int32_t first_entry, int32_t end_entry, In<int32_t> offsets,
                                 In<int64_t> total, int32_t columns, int64_t cores,
                                 In<int32_t> mask_starts, int32_t screened_words,
                                 Out<int32_t> entry_starts, Out<int32_t> starts,
                                 Out<int32_t> long_lengths, Out<int64_t> summary) {
        const Segment own = span_of(item, span, rows);
        const int64_t products = load(total, 0);
        if (item == 0) store(summary, 0, products);
        const auto fair = static_cast<int32_t>(
            smaller<int64_t>(larger<int64_t>(products / (2 * cores), kMostInCore), 1 << 30));
        const int32_t longest = columns <= kMostInCore ? fair : kMostInCore;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, workspace_for(length_of(own)));
        const Fetcher fetcher(ub, space);
        const Ints stored = ub.take<int32_t>(kPlanTile), entries = ub.take<int32_t>(kPlanTile);
        const Ints firsts = ub.take<int32_t>(kPlanTile), lengths = ub.take<int32_t>(kPlanTile);
        const Ints by_mask = ub.take<int32_t>(kPlanTile);
        const int64_t masked =
            mask_starts != nullptr ? load(mask_starts, rows) - load(mask_starts, 0) : 0;
        const auto widest =
            static_cast<int32_t>(larger<int64_t>(masked / (2 * cores), kMostInCore));
        const int32_t at_need = smaller(fair / 4, 4 * kMostInCore);
        bool has_long = false, has_longer = false, has_pieces = false;
        for (int64_t first = own.begin; first < own.end; first += kPlanTile - 1) {
            const int32_t count = length_of({first, smaller(first + kPlanTile - 1, own.end)});
            reload(stored, a_indptr + first, count + 1);
            gather(lengths, stored, space.places, count, 4);
            if (!space.are_between(stored, first_entry, end_entry, count + 1) ||
                !space.are_in_order(stored, lengths, count)) {
                return Fault::bad_indptr;
            }
            plus_scalar(entries, stored, -first_entry, count + 1);
            copy(stored, entries, count + 1);
            fetcher.fetch(reinterpret_cast<In<uint8_t>>(offsets), 4, 1, stored, count + 1);
            gather(firsts, view<int32_t>(fetcher.staged()), stored, count + 1);
            gather(lengths, firsts, space.places, count, 4);
            minus(lengths, lengths, firsts, count);
            has_pieces |= !space.are_between(lengths, 0, kOnePiece, count);
            const planar::Chains on{count};
            const bool screens = screened_words > 0 && has_pieces;
            if (masked > widest || screens) {
                reload(stored, mask_starts + first, count + 1);
                gather(by_mask, stored, space.places, count, 4);
                minus(by_mask, stored, by_mask, count);
            }
            if (screens) {
                on(stored, by_mask).is_below(-screen_room(screened_words));
                on(stored).times(longest - fair).plus(fair);
            } else {
                fill(stored, longest, count);
            }
            on(stored).is_below(lengths);
            if (masked > widest) on(by_mask).is_below(-widest);
            if (masked > widest) on(stored).at_least(by_mask);
            times(lengths, lengths, stored, count);
            if (has_pieces || masked > widest) has_long |= !space.are_between(lengths, 0, 0, count);
            if (has_long) has_longer |= !space.are_between(lengths, 0, at_need, count);

            const int32_t bounds = count + (first + count == rows);
            order<Event::V_MTE3>();
            copy_out<int32_t>(entry_starts + first, entries, bounds);
            copy_out<int32_t>(starts + first, firsts, bounds);
            copy_out<int32_t>(long_lengths + first, lengths, count);
        }
        if (has_long) store<int64_t>(summary, 1, 1);
        if (has_pieces) store<int64_t>(summary, 2, 1);
        if (has_longer) store<int64_t>(summary, 3, 1);
        return Fault::none;
    }
};

// Finds where to cut at least two rows in halves by their `starts`. `found` gets the first row of
// the second half, its first entry, and the length of the row in the middle.
struct HalveRows {
    static constexpr const char* name = "spgemm_halve";

    NPS_DEVICE static Fault body(int64_t, In<int32_t> starts, In<int32_t> entry_starts,
                                 int64_t rows, Out<int64_t> found) {
        const int64_t half = load(starts, rows) / 2;
        const int64_t middle = first_at_least<int32_t>(starts, {1, rows}, half + 1) - 1;
        const Segment own = load_segment<int32_t>(starts, middle);
        const int64_t nearest = middle + (half - own.begin > own.end - half);
        const int64_t row = smaller(larger<int64_t>(nearest, 1), rows - 1);
        store(found, 0, row);
        store<int64_t>(found, 1, load(entry_starts, row));
        store(found, 2, own.end - own.begin);
        return Fault::none;
    }
};

}  // namespace nps::vec::spgemm
