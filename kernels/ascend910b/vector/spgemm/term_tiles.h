// Adds the products of a range of A's entries to a pool in stored order, a tile at a time.
//
// The rows of B that a tile needs come in one copy if they lie close together, and otherwise in one
// for each stretch of adjacent rows. The vector unit then finds each product's entry of A, and
// gathers its column, its row and its two factors. Where a screen lets few products through, only
// their values are fetched.
#pragma once

#include "kernels/ascend910b/vector/planar/searches.h"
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
    bool has_small_sources;  // which sort keys can hold
};

// How products get their keys: `first` plus the column, and above `column_bits` the row, if there
// are several. Only keys from `least` to before `end` are kept, or else those in a screen.
struct Keying {
    int32_t first;
    int32_t least;
    int32_t end;
    int32_t column_bits;
    int32_t rows;
    Ints row_ends;        // as entries of A
    Ints screen;          // rising keys
    int32_t screen_size;  // zero if there is none
};

class TermTiles {
  public:
    __aicore__ TermTiles(UnifiedBuffer& ub, const Factors& factors, const Pool& pool)
        : factors_(factors),
          words_(pool.ring().words()),
          most_(pool.room() / 2),
          staging_(most_ * 5 / 4),
          most_entries_(most_ / 4),
          columns_(ub.take<int32_t>(staging_ * (1 + words_))),
          b_values_(columns_[words_ > 0 ? staging_ : 0]),
          a_values_(ub.take<int32_t>(most_entries_ * words_)),
          offsets_(ub.take<int32_t>(most_entries_ + 1)),
          sources_(ub.take<int32_t>(most_entries_)),
          begins_(ub.take<int32_t>(most_entries_)),
          ends_(ub.take<int32_t>(most_entries_)),
          shifts_(ub.take<int32_t>(most_entries_)),
          ways_back_(ub.take<int32_t>(most_entries_)) {}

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
        load_entries(limit, pool.places());
        defers_values_ = keying.screen_size > 0 && few_passed_;
        if (defers_values_) copy(ways_back_, shifts_, used_);
        if (count_ > 0) fetch(pool, keying.rows > 1);
        if (defers_values_) minus(ways_back_, ways_back_, shifts_, used_);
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
        if (mark_wanted(pool.mask(), keys, keying, spare.from(most_))) {
            count = keep_marked(pool.mask(), keys, stored);
            keep_marked(pool.mask(), positions, stored);
            keep_marked(pool.mask(), owners, stored);
        }
        few_passed_ = count <= copies_ + count_ / 16;
        if (words_ > 0 && count > 0) multiply(pool, positions, owners, spare.from(most_), count);
        pool.grow(count);
    }

  private:
    static constexpr int32_t kSector = 32;  // the words that even the smallest copy costs L2

    // Finds how many entries and products the tile has, and each entry's products within it.
    // `shifts_` gets what to add to the number of a product for its place in B.
    NPS_DEVICE void load_entries(int32_t limit, const Ints& places) {
        const auto first = static_cast<int32_t>(products_.begin);
        order<Event::V_MTE2>();
        if (entries_.begin < window_.begin || entries_.begin >= window_.end ||
            (window_.end < entries_.end && offsets_.GetValue(length_of(window_)) - first < limit)) {
            move_window();
        }
        in_window_ = length_of({window_.begin, entries_.begin});
        used_ = length_of({entries_.begin, smaller(window_.end, entries_.end)});
        count_ = smaller(offsets_.GetValue(in_window_ + used_) - first, limit);
        for (int32_t low = 0; count_ == limit && low < used_ - 1;) {
            const int32_t middle = (low + used_ - 1) / 2;
            if (offsets_.GetValue(in_window_ + middle + 1) - first >= limit) {
                used_ = middle + 1;
            } else {
                low = middle + 1;
            }
        }
        order<Event::S_V>();
        order<Event::MTE3_V>();
        plus_scalar(begins_, slid(begins_, offsets_, in_window_, places), -first, used_);
        plus_scalar(ends_, slid(ends_, offsets_, in_window_ + 1, places), -first, used_);
        minus(shifts_, slid(shifts_, sources_, in_window_, places), begins_, used_);
        at_least(begins_, begins_, 0, used_);
        at_most(ends_, ends_, count_, used_);
    }

    NPS_DEVICE void move_window() {
        const int64_t entry = entries_.begin;
        window_ = {entry, smaller(entry + most_entries_, entries_.end)};
        const int32_t size = length_of(window_);
        order<Event::S_MTE2>();
        copy_in<int32_t>(offsets_, factors_.offsets + entry, size + 1);
        copy_in<int32_t>(sources_, factors_.sources + entry, size);
        if (words_ > 0)
            copy_in<int32_t>(a_values_, factors_.a_data + entry * words_, size * words_);
        order<Event::MTE2_S>();
    }

    // The tile's part of `from`, which must be moved to `spare` unless it starts on a block.
    NPS_DEVICE Ints slid(const Ints& spare, const Ints& from, int32_t first,
                         const Ints& places) const {
        if (first % kBlock == 0) return from[first];
        gather(spare, from, places, used_, 4 * first);
        return spare;
    }

    // Starts the copies, and leaves in `shifts_` the way to a product's place in UB. The tile ends
    // early if the padding between copies takes its room. Where it cannot, several rows of A take
    // their rows of B in B's order, and so share those that they have in common.
    NPS_DEVICE void fetch(const Pool& pool, bool has_several_rows) {
        // A sort of this few keys leaves that tile alone.
        const Ints lows = pool.sorter().spare(1), highs = lows[most_entries_], keys = highs;
        copies_ = 0;
        const int32_t near = smaller(staging_, count_ + kSector * used_);
        const int32_t apart =
            sources_.GetValue(in_window_ + used_ - 1) - sources_.GetValue(in_window_);
        if (larger(apart, -apart) <= near) {
            plus(lows, shifts_, begins_, used_);
            plus(highs, shifts_, ends_, used_);
            if (const Segment span = hull(lows, highs, used_); length_of(span) <= near) {
                stage(0, span);
                return plus_scalar(shifts_, shifts_, static_cast<int32_t>(-span.begin), used_);
            }
        }
        // One word has a row's length and its entry's place, since scalar loads are slow.
        constexpr int32_t kPlaceBits = 11;
        const Ints notes = highs[most_entries_];
        planar::Chain(notes, ends_, used_).minus(begins_).left(kPlaceBits).plus(pool.places());
        plus(lows, shifts_, begins_, used_);
        if (has_several_rows && count_ + (kBlock - 1) * used_ <= staging_ &&
            factors_.has_small_sources) {
            const int32_t padded = round_up(used_, Sorter::kGroup);
            fill(keys, kPadKey, padded);
            plus_scalar(keys, lows, kFirstKey, used_);
            pool.sorter().sort(keys, notes, notes, padded);
            plus_scalar(lows, keys, -kFirstKey, used_);
        }
        order<Event::V_S>();
        Segment stretch = {0, 0};
        int32_t at = 0;
        for (int32_t i = 0; i < used_; ++i) {
            const int32_t low = lows.GetValue(i), note = notes.GetValue(i);
            const Segment row = {low, low + (note >> kPlaceBits)};
            if (row.begin == row.end) continue;
            if (row.begin < stretch.begin || row.begin > stretch.end) {
                at = stage(at, stretch);
                stretch = {row.begin, row.begin};
            }
            if (at + length_of({stretch.begin, row.end}) > staging_) {
                used_ = i;
                count_ = begins_.GetValue(i);
                break;
            }
            shifts_.SetValue(note % (1 << kPlaceBits) / 4,
                             at + length_of({stretch.begin, row.begin}));
            stretch.end = larger(stretch.end, row.end);
        }
        stage(at, stretch);
        order<Event::S_V>();
        minus(shifts_, shifts_, begins_, used_);
    }

    // Returns where the next copy can go.
    NPS_DEVICE int32_t stage(int32_t at, Segment entries) {
        const int32_t count = length_of(entries);
        if (count == 0) return at;
        ++copies_;
        copy_in<int32_t>(columns_[at], factors_.b_indices + entries.begin, count);
        if (words_ > 0 && !defers_values_) {
            copy_in<int32_t>(b_values_[at * words_], factors_.b_data + entries.begin * words_,
                             count * words_);
        }
        return at + round_up(count, kBlock);
    }

    // False, with nothing marked, if all keys are wanted.
    NPS_DEVICE bool mark_wanted(const Mask& mask, const Ints& keys, const Keying& keying,
                                const Planes& spare) const {
        const Ints met = spare[0], found = spare[1];
        if (keying.screen_size > 0) {
            const planar::SortedTile screen = {keying.screen, keying.screen_size - 1, met};
            screen.count_below(found, keys, count_);
            gather(met, keying.screen, found, count_);
            mask.mark_equal(met, keys, count_);
            return true;
        }
        if (keying.least == keying.first && keying.end == kPadKey) return false;
        mask.mark_between(keys, keying.least, keying.end - 1, met, count_);
        return true;
    }

    NPS_DEVICE int32_t keep_marked(const Mask& mask, const Ints& values, const Ints& spare) const {
        const int32_t kept = mask.compress(spare, values, count_);
        if (kept > 0) copy(values, spare, kept);
        return kept;
    }

    NPS_DEVICE void multiply(const Pool& pool, const Ints& positions, const Ints& owners,
                             const Planes& a, int32_t count) const {
        const Planes b = a.from(words_ * a.pitch);
        if (defers_values_) {
            gather(b[0], ways_back_, owners, count);
            planar::Chain(positions, positions, count).right(2).plus(b[0]);
            fetch_singly(b, positions, count, pool.places());
        } else {
            if (words_ > 1) times_scalar(positions, positions, words_, count);
            gather_words(b, b_values_, positions, count);
        }
        if (words_ > 1) times_scalar(owners, owners, words_, count);
        gather_words(a, a_values_, owners, count, 4 * in_window_ * words_);
        pool.ring().multiply(pool.terms().from(pool.next()), a, b, pool.mask(), count);
    }

    // Each value comes in a block of its own.
    NPS_DEVICE void fetch_singly(const Planes& to, const Ints& entries, int32_t count,
                                 const Ints& places) const {
        const int32_t most = staging_ / kLanes * kBlock;
        const Ints blocks = begins_;
        times_scalar(blocks, places, kBlock, smaller(count, most));
        order<Event::V_S>();
        for (int32_t done = 0; done < count; done += most) {
            const int32_t size = smaller(count - done, most);
            order<Event::V_MTE2>();
            for (int32_t i = 0; i < size; ++i) {
                const int64_t entry = entries.GetValue(done + i);
                copy_in<int32_t>(b_values_[i * kBlock], factors_.b_data + entry * words_, words_);
            }
            order<Event::MTE2_V>();
            gather_words(to.from(done), b_values_, blocks, size);
        }
        order<Event::S_V>();
    }

    // From values whose words are adjacent.
    NPS_DEVICE void gather_words(const Planes& to, const Ints& from, const Ints& places,
                                 int32_t count, uint32_t base = 0) const {
        for (int32_t plane = 0; plane < words_; ++plane) {
            gather(to[plane], from, places, count, base + 4 * plane);
        }
    }

    Factors factors_;
    int32_t words_;
    int32_t most_;          // products in a tile
    int32_t staging_;       // entries of B
    int32_t most_entries_;  // of A
    Ints columns_;
    Ints b_values_;
    Segment window_ = {0, 0};  // the entries of A in the next three
    Ints a_values_;
    Ints offsets_;
    Ints sources_;
    Ints begins_;
    Ints ends_;
    Ints shifts_;
    Ints ways_back_;  // from a place in `columns_` to its entry of B

    // What is left.
    Segment entries_ = {0, 0};
    Segment products_ = {0, 0};

    // The current tile.
    int32_t in_window_ = 0;
    int32_t used_ = 0;
    int32_t count_ = 0;
    int32_t copies_ = 0;
    bool defers_values_ = false;
    bool few_passed_ = false;  // which the next tile takes as a forecast
    Fault fault_ = Fault::none;
};

}  // namespace nps::vec::spgemm
