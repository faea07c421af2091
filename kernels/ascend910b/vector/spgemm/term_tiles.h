// Adds the products of a range of A's entries to a pool in stored order, a tile at a time.
//
// The rows of B that a tile needs come in one copy if they lie close together, and otherwise in one
// for each stretch of adjacent rows. The vector unit then finds each product's entry of A, and
// gathers its column, its row and its two factors.
#pragma once

#include "kernels/ascend910b/vector/ranks.h"
#include "kernels/ascend910b/vector/spgemm/pool.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec::spgemm {

// Entry e of A makes the products from offsets[e] on, with the entries of B from sources[e] on.
// Only b_indices is not yet checked.
struct Factors {
    In<int32_t> offsets;
    In<int32_t> sources;
    In<int32_t> a_data;
    In<int32_t> b_indices;
    In<int32_t> b_data;
    int32_t columns;
};

// How products get their keys: `first` plus the column, and above `column_bits` the row, if there
// are several. Only keys from `least` to before `end` are kept.
struct Keying {
    int32_t first;
    int32_t least;
    int32_t end;
    int32_t column_bits;
    int32_t rows;
    Ints row_ends;  // as entries of A
};

class TermTiles {
  public:
    static constexpr int32_t kEntries = 512;

    __aicore__ TermTiles(UnifiedBuffer& ub, const Factors& factors, const Pool& pool)
        : factors_(factors),
          words_(pool.ring().words()),
          most_(pool.room() / 2),
          staging_(most_ * 5 / 4),
          columns_(ub.take<int32_t>(staging_ * (1 + words_))),
          b_values_(columns_[words_ > 0 ? staging_ : 0]),
          a_values_(ub.take<int32_t>(kEntries * words_)),
          begins_(ub.take<int32_t>(kEntries)),
          ends_(ub.take<int32_t>(kEntries)),
          shifts_(ub.take<int32_t>(kEntries)) {}

    NPS_DEVICE int32_t most() const { return most_; }
    NPS_DEVICE bool is_done() const { return products_.begin == products_.end; }
    NPS_DEVICE Fault fault() const { return fault_; }

    // Free between calls. If there are values, it has a pool's room and 1,024 words more.
    NPS_DEVICE Ints idle() const { return columns_; }

    // `entries` make those products, and may make more.
    NPS_DEVICE void start(Segment entries, Segment products) {
        entries_ = entries;
        products_ = products;
    }

    // A bad column is reported, and stands as the nearest good one.
    NPS_DEVICE void append(Pool& pool, const Keying& keying) {
        const int32_t limit =
            smaller(smaller(most_, pool.room() - pool.next()), length_of(products_));
        const auto first_entry = static_cast<int32_t>(entries_.begin);
        load_entries(limit);
        if (count_ > 0) fetch(pool.spare());
        products_.begin += count_;
        entries_.begin += count_ == limit ? used_ - 1 : used_;
        if (count_ == 0) return;

        const Ints row_keys = begins_, owners = pool.scratch(), keys = pool.keys()[pool.next()];
        const Planes spare = {pool.spare().words, most_, words_};
        const Ints positions = spare[0], stored = spare[1];
        if (keying.rows > 1) {
            plus_scalar(owners, keying.row_ends, -first_entry, keying.rows);
            at_least(owners, owners, 0, keying.rows);
            at_most(owners, owners, used_, keying.rows);
            find_owners(row_keys, owners, keying.rows, used_, pool.places(), spare[0], pool.mask());
            shift_right(row_keys, row_keys, 2, used_);
            shift_left(row_keys, row_keys, keying.column_bits, used_);
        }
        find_owners(owners, ends_, used_, count_, pool.places(), spare[0], pool.mask());
        shift_left(shifts_, shifts_, 2, used_);
        gather(positions, shifts_, owners, count_);
        plus(positions, positions, pool.places(), count_);
        order<Event::MTE2_V>();
        gather(stored, columns_, positions, count_);
        pool.mask().mark_between(stored, 0, larger(factors_.columns - 1, 0), keys, count_);
        if (pool.mask().compress(spare[2], stored, count_) < count_ || factors_.columns == 0) {
            fault_ = Fault::bad_index;
        }
        plus_scalar(keys, keys, keying.first, count_);
        if (keying.rows > 1) {
            gather(stored, row_keys, owners, count_);
            plus(keys, keys, stored, count_);
        }

        int32_t count = count_;
        if (keying.least != keying.first || keying.end != kPadKey) {
            pool.mask().mark_between(keys, keying.least, keying.end - 1, stored, count_);
            count = keep_marked(pool.mask(), keys, stored);
            keep_marked(pool.mask(), positions, stored);
            keep_marked(pool.mask(), owners, stored);
        }
        if (words_ > 0 && count > 0) multiply(pool, positions, owners, spare.from(most_), count);
        pool.grow(count);
    }

  private:
    static constexpr int32_t kSector = 32;  // the words that even the smallest copy costs L2

    // Finds how many entries and products the tile has, and each entry's products within it.
    // `shifts_` gets what to add to the number of a product for its place in B.
    NPS_DEVICE void load_entries(int32_t limit) {
        const int64_t entry = entries_.begin;
        const auto first = static_cast<int32_t>(products_.begin);
        used_ = smaller(length_of(entries_), kEntries);
        order<Event::V_MTE2>();
        order<Event::S_MTE2>();
        copy_in<int32_t>(ends_, factors_.offsets + entry + 1, used_);
        copy_in<int32_t>(begins_, factors_.offsets + entry, used_);
        copy_in<int32_t>(shifts_, factors_.sources + entry, used_);
        if (words_ > 0) {
            copy_in<int32_t>(a_values_, factors_.a_data + entry * words_, used_ * words_);
        }
        order<Event::MTE2_S>();
        count_ = smaller(ends_.GetValue(used_ - 1) - first, limit);
        for (int32_t low = 0; count_ == limit && low < used_ - 1;) {
            const int32_t middle = (low + used_ - 1) / 2;
            if (ends_.GetValue(middle) - first >= limit) {
                used_ = middle + 1;
            } else {
                low = middle + 1;
            }
        }
        order<Event::S_V>();
        order<Event::MTE3_V>();
        plus_scalar(begins_, begins_, -first, used_);
        plus_scalar(ends_, ends_, -first, used_);
        minus(shifts_, shifts_, begins_, used_);
        at_least(begins_, begins_, 0, used_);
        at_most(ends_, ends_, count_, used_);
    }

    // Starts the copies, and leaves in `shifts_` the way to a product's place in UB. The tile ends
    // early if the padding between copies takes its room.
    NPS_DEVICE void fetch(const Planes& spare) {
        const Ints lows = spare[0], highs = spare[1];
        for (int32_t pair = 0; pair < 2; ++pair) {
            plus(lows[pair * kEntries], shifts_, begins_, used_);
            plus(highs[pair * kEntries], shifts_, ends_, used_);
        }
        const Segment span = hull(lows[kEntries], highs[kEntries], used_);
        if (length_of(span) <= smaller(staging_, count_ + kSector * used_)) {
            stage(0, span);
            return plus_scalar(shifts_, shifts_, static_cast<int32_t>(-span.begin), used_);
        }
        Segment stretch = {0, 0};
        int32_t at = 0, product = 0;
        for (int32_t i = 0; i < used_; ++i) {
            const Segment row = {lows.GetValue(i), highs.GetValue(i)};
            if (row.begin == row.end) continue;
            if (row.begin != stretch.end) {
                at = stage(at, stretch);
                stretch = {row.begin, row.begin};
            }
            if (at + length_of({stretch.begin, row.end}) > staging_) {
                used_ = i;
                count_ = product;
                break;
            }
            shifts_.SetValue(i, at + length_of(stretch) - product);
            product += length_of(row);
            stretch.end = row.end;
        }
        stage(at, stretch);
        order<Event::S_V>();
    }

    // Returns where the next copy can go.
    NPS_DEVICE int32_t stage(int32_t at, Segment entries) const {
        const int32_t count = length_of(entries);
        if (count == 0) return at;
        copy_in<int32_t>(columns_[at], factors_.b_indices + entries.begin, count);
        if (words_ > 0) {
            copy_in<int32_t>(b_values_[at * words_], factors_.b_data + entries.begin * words_,
                             count * words_);
        }
        return at + round_up(count, kBlock);
    }

    NPS_DEVICE int32_t keep_marked(const Mask& mask, const Ints& values, const Ints& spare) const {
        const int32_t kept = mask.compress(spare, values, count_);
        if (kept > 0) copy(values, spare, kept);
        return kept;
    }

    NPS_DEVICE void multiply(const Pool& pool, const Ints& positions, const Ints& owners,
                             const Planes& a, int32_t count) const {
        const Planes b = a.from(words_ * a.pitch);
        if (words_ > 1) {
            times_scalar(positions, positions, words_, count);
            times_scalar(owners, owners, words_, count);
        }
        for (int32_t plane = 0; plane < words_; ++plane) {
            gather(a[plane], a_values_, owners, count, 4 * plane);
            gather(b[plane], b_values_, positions, count, 4 * plane);
        }
        pool.ring().multiply(pool.terms().from(pool.next()), a, b, pool.mask(), count);
    }

    Factors factors_;
    int32_t words_;
    int32_t most_;     // products in a tile
    int32_t staging_;  // entries of B
    Ints columns_;
    Ints b_values_;
    Ints a_values_;
    Ints begins_;
    Ints ends_;
    Ints shifts_;

    // What is left.
    Segment entries_ = {0, 0};
    Segment products_ = {0, 0};

    // The current tile.
    int32_t used_ = 0;
    int32_t count_ = 0;
    Fault fault_ = Fault::none;
};

}  // namespace nps::vec::spgemm
