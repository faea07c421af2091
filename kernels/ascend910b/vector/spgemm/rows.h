// One core's share of A @ B, written in one pass from the place of its first product on.
//
// Neighbouring rows are multiplied, sorted and summed in UB as a batch. The products of long rows
// have been sorted in global memory, and are only summed, so a share may end inside such a row.
#pragma once

#include "kernels/ascend910b/vector/spgemm/term_tiles.h"

namespace nps::vec::spgemm {

// The first place in `range` whose value is above `value`, or its end.
NPS_DEVICE int64_t first_above(In<int32_t> sorted, Segment range, int64_t value) {
    while (range.begin < range.end) {
        const int64_t middle = (range.begin + range.end) / 2;
        if (load(sorted, middle) > value) {
            range.end = middle;
        } else {
            range.begin = middle + 1;
        }
    }
    return range.begin;
}

// Between rows, or `skipped` sorted products into a long one.
struct Cut {
    int64_t row;
    int64_t skipped;
};

// As NumberRows found them.
struct NumberedRows {
    int64_t rows;
    In<int32_t> entry_starts;
    In<int32_t> starts;
    In<int32_t> long_starts;  // null if no row is long
    In<int32_t> long_columns;
    In<int32_t> long_terms;
    In<int32_t> mask_starts;  // null without a mask, or if no row is long

    NPS_DEVICE Segment sorted(int64_t row) const {
        return long_starts == nullptr ? Segment{0, 0} : load_segment<int32_t>(long_starts, row);
    }

    NPS_DEVICE int64_t products_before(Cut cut) const {
        return load(starts, cut.row) + cut.skipped;
    }

    NPS_DEVICE int64_t work_before(int64_t row) const {
        // A mask's entry is only compared, which is much less work than sorting a product.
        const int64_t masked =
            mask_starts != nullptr ? load(mask_starts, row) - load(mask_starts, 0) : 0;
        return row + load(entry_starts, row) + load(starts, row) + masked / 8;
    }

    // Where a core's share starts. The terms of one entry of the result stay together.
    NPS_DEVICE Cut cut(int64_t core, int64_t cores) const {
        if (core == 0 || core == cores) return {core == 0 ? 0 : rows, 0};
        const int64_t work = work_before(rows) * core / cores;
        int64_t row = 0;
        for (int64_t past = rows; past - row > 1;) {
            const int64_t middle = (row + past) / 2;
            (work_before(middle) <= work ? row : past) = middle;
        }
        const Segment all = sorted(row);
        const int64_t before = work_before(row);
        if (all.begin == all.end || work <= before) return {row, 0};
        const int64_t at =
            all.begin + (work - before) * length_of(all) / (work_before(row + 1) - before);
        const int64_t column = load(long_columns, at);
        return {row, first_above(long_columns, {all.begin, at}, column - 1) - all.begin};
    }
};

// The finished sums in a pool are of `rows`. A key is `first`, plus the column, plus the row among
// them above `column_bits`.
struct SummedRows {
    Segment rows;
    int32_t first;
    int32_t column_bits;
    Ints idle;
};

// A Sieve may drop some of them; see sieves.h.
template <class Sieve>
class ShareMultiplier {
  public:
    // `indptr` gets each row's start within the share, which has `room` for entries.
    __aicore__ ShareMultiplier(UnifiedBuffer& ub, const Factors& factors, const NumberedRows& rows,
                               Form form, bool drops_zeros, const Sieve& sieve, int64_t room,
                               Out<int32_t> indptr, Out<int32_t> indices, Out<int32_t> data)
        : rows_(rows),
          pool_(ub, form),
          tiles_(ub, factors, pool_),
          entry_starts_(ub.take<int32_t>(kWindow + 1)),
          starts_(ub.take<int32_t>(kWindow + 1)),
          row_ends_(ub.take<int32_t>(kWindow)),
          new_starts_(ub.take<int32_t>(kWindow)),
          screen_(ub.take<int32_t>(Sieve::kScreens ? screen_room(form.words) : kBlock)),
          column_bits_(larger(bits_for(larger(factors.columns - 1, 0)), 1)),
          drops_zeros_(drops_zeros),
          sieve_(sieve),
          room_(room),
          indptr_(indptr),
          indices_(indices),
          data_(data) {}

    NPS_DEVICE int32_t written() const { return written_; }
    NPS_DEVICE Fault fault() const { return overflows_ ? Fault::changed : tiles_.fault(); }

    NPS_DEVICE void multiply(Cut first, Cut last) {
        const int64_t end = last.row + (last.skipped > 0);
        for (int64_t row = first.row; row < end;) {
            const Segment batch = batch_from(row, end);
            Segment sorted = length_of(batch) == 1 ? rows_.sorted(row) : Segment{0, 0};
            if (sorted.begin == sorted.end) {
                multiply_batch(batch);
            } else {
                if (row == last.row) sorted.end = sorted.begin + last.skipped;
                if (row == first.row && first.skipped > 0) {
                    sorted.begin += first.skipped;
                } else {
                    store(indptr_, row, written_);
                }
                sum_sorted(batch, sorted);
            }
            row = batch.end;
        }
    }

  private:
    static constexpr int32_t kWindow = 512;

    NPS_DEVICE int32_t in_window(int64_t row) const { return length_of({window_.begin, row}); }
    NPS_DEVICE int32_t start_of(int64_t row) const { return starts_.GetValue(in_window(row)); }

    // As many rows as one tile and the keys can hold, or else one. A long row is alone.
    NPS_DEVICE Segment batch_from(int64_t row, int64_t end) {
        if (row >= window_.end) {
            window_ = {row, smaller(row + kWindow, end)};
            order<Event::V_MTE2>();
            order<Event::S_MTE2>();
            copy_in<int32_t>(entry_starts_, rows_.entry_starts + row, length_of(window_) + 1);
            copy_in<int32_t>(starts_, rows_.starts + row, length_of(window_) + 1);
            order<Event::MTE2_S>();
        }
        const int32_t first = start_of(row);
        int64_t last = row + 1;
        int64_t past = smaller(window_.end, row + (int64_t{1} << (kKeyBits - column_bits_))) + 1;
        while (past - last > 1) {
            const int64_t middle = (last + past) / 2;
            (start_of(middle) - first <= tiles_.most() ? last : past) = middle;
        }
        if (const In<int32_t> sorted = rows_.long_starts; sorted != nullptr && last > row + 1) {
            if (const int32_t before = load(sorted, row); load(sorted, last) > before) {
                last = larger(first_above(sorted, {row, last}, before) - 1, row + 1);
            }
        }
        return {row, last};
    }

    // A row with more columns than the pool keeps takes a pass for each such number of them.
    NPS_DEVICE void multiply_batch(Segment batch) {
        const int32_t at = in_window(batch.begin), rows = length_of(batch);
        const Segment entries = {entry_starts_.GetValue(at), entry_starts_.GetValue(at + rows)};
        const Segment products = {start_of(batch.begin), start_of(batch.end)};
        if (rows > 1) gather(row_ends_, entry_starts_, pool_.places(), rows, 4 * (at + 1));
        const SummedRows summed = {batch, kFirstKey, column_bits_, tiles_.idle()};
        Keying keying = {kFirstKey, kFirstKey, kPadKey, column_bits_, rows, row_ends_, screen_, 0};
        if constexpr (Sieve::kScreens) keying.screen_size = sieve_.screen(screen_, pool_, summed);
        while (keying.least != kPadKey) {
            pool_.truncate(0);
            for (tiles_.start(entries, products); !tiles_.is_done();) {
                if (pool_.next() > pool_.room() / 8 * 7) keying.end = make_room(keying.end);
                tiles_.append(pool_, keying);
            }
            pool_.reduce();
            finish_sums(summed, keying.screen_size > 0);
            if (keying.least == kFirstKey) send_starts(batch, products);
            if (pool_.size() > 0) {
                plus_scalar(pool_.keys(), pool_.keys(), -kFirstKey, pool_.size());
                if (rows > 1) bit_field(pool_.keys(), pool_.keys(), 0, column_bits_, pool_.size());
            }
            send_entries();
            keying.least = keying.end;
            keying.end = kPadKey;
        }
    }

    // Returns the first key that is left to a later pass.
    NPS_DEVICE int32_t make_room(int32_t end_key) {
        const int32_t most = pool_.room() / 8 * 5;
        pool_.reduce();
        if (pool_.size() <= most) return end_key;
        order<Event::V_S>();
        end_key = pool_.keys().GetValue(most);
        order<Event::S_V>();
        pool_.truncate(most);
        return end_key;
    }

    // The last sum of a tile is carried into the next, where it takes the place of its last term.
    NPS_DEVICE void sum_sorted(Segment row, Segment sorted) {
        const int32_t words = pool_.ring().words();
        int32_t carried[4] = {};
        for (int64_t at = sorted.begin; at < sorted.end;) {
            const int64_t first = at - (at > sorted.begin);
            at = smaller(first + pool_.room(), sorted.end);
            pool_.load(rows_.long_columns + first, rows_.long_terms + first * words,
                       length_of({first, at}));
            for (int32_t plane = 0; first > sorted.begin && plane < words; ++plane) {
                pool_.terms()[plane].SetValue(0, carried[plane]);
            }
            order<Event::S_V>();
            pool_.sum_runs();
            if (at < sorted.end) {
                pool_.truncate(pool_.size() - 1);
                order<Event::V_S>();
                for (int32_t plane = 0; plane < words; ++plane) {
                    carried[plane] = pool_.terms()[plane].GetValue(pool_.size());
                }
                order<Event::S_V>();
            }
            finish_sums({row, 0, column_bits_, tiles_.idle()}, false);
            send_entries();
        }
    }

    NPS_DEVICE void finish_sums(const SummedRows& summed, bool is_screened) {
        if (pool_.size() == 0 || pool_.ring().words() == 0) return;
        pool_.ring().round(pool_.terms(), pool_.scratch(), pool_.size());
        if (drops_zeros_) pool_.drop_zeros();
        if (pool_.size() > 0 && !is_screened) sieve_.sift(pool_, summed);
        if (written_ + int64_t{pool_.size()} <= room_) return;
        overflows_ = true;
        pool_.truncate(0);
    }

    NPS_DEVICE void send_starts(Segment batch, Segment products) const {
        const int32_t rows = length_of(batch);
        int32_t base = written_;
        order<Event::MTE3_V>();
        if (rows == 1 || pool_.size() == length_of(products)) {
            gather(new_starts_, starts_, pool_.places(), rows, 4 * in_window(batch.begin));
            base -= static_cast<int32_t>(products.begin);
        } else {
            const Ints row_keys = row_ends_;
            shift_right(row_keys, pool_.places(), 2, rows);
            shift_left(row_keys, row_keys, column_bits_, rows);
            plus_scalar(row_keys, row_keys, kFirstKey, rows);
            const planar::SortedTile keys = {pool_.keys(), pool_.size(), pool_.scratch()};
            keys.count_below(new_starts_, row_keys, rows);
            shift_right(new_starts_, new_starts_, 2, rows);
        }
        plus_scalar(new_starts_, new_starts_, base, rows);
        order<Event::V_MTE3>();
        copy_out<int32_t>(indptr_ + batch.begin, new_starts_, rows);
    }

    NPS_DEVICE void send_entries() {
        if (pool_.size() == 0) return;
        pool_.send(indices_ + written_, data_ + int64_t{written_} * pool_.ring().words());
        written_ += pool_.size();
    }

    NumberedRows rows_;
    Pool pool_;
    TermTiles tiles_;
    Segment window_ = {0, 0};  // the rows of the next two
    Ints entry_starts_;
    Ints starts_;
    Ints row_ends_;
    Ints new_starts_;
    Ints screen_;
    int32_t column_bits_;
    bool drops_zeros_;
    Sieve sieve_;
    int64_t room_;
    bool overflows_ = false;
    Out<int32_t> indptr_;
    Out<int32_t> indices_;
    Out<int32_t> data_;
    int32_t written_ = 0;
};

}  // namespace nps::vec::spgemm
