// Sorts a tile of keys of any range, with values of `width` bytes, while the next one is copied in.
// Keys are sorted once where they fit the sorter's, and otherwise once for each 16 bits.
#pragma once

#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

// What goes into a tile: one run of entries to sort, or two to merge.
struct Runs {
    Segment left;
    Segment right;
};

template <class Index>
class TileSorter {
  public:
    __aicore__ TileSorter(UnifiedBuffer& ub, int32_t tile, int32_t width)
        : space_(ub, tile),
          width_(width),
          sort_keys_(ub.take<int32_t>(space_.room)),
          origins_(ub.take<int32_t>(space_.room)),
          keys_(ub.take<Index>(2 * space_.room)),
          values_(ub.take<uint8_t>(2 * space_.room * width)),
          sorted_keys_(ub.take<Index>(tile)),
          sorted_values_(ub.take<uint8_t>(tile * width)) {}

    NPS_DEVICE Ints places() const { return space_.places; }
    NPS_DEVICE Ints scratch() const { return space_.spare(0); }

    // Starts to copy the tile that `advance` will make the current one.
    NPS_DEVICE void prefetch(In<Index> keys, In<uint8_t> values, const Runs& runs) {
        order<Event::V_MTE2>();
        coming_left_ = length_of(runs.left);
        coming_right_ = length_of(runs.right);
        fetch_run(keys, values, runs.left, 0);
        fetch_run(keys, values, runs.right, round_up(coming_left_, Sorter::kGroup));
    }

    NPS_DEVICE void advance() {
        order<Event::MTE2_V>();
        half_ = space_.room - half_;
        left_ = coming_left_;
        right_ = coming_right_;
    }

    // By segment, then by key. `segments` numbers each entry's, in `segment_bits` bits.
    NPS_DEVICE void sort(const Ints& segments, int32_t segment_bits) const {
        const int32_t key_bits = kKeyBits - segment_bits;
        const Ints narrow = narrow_keys();
        if (all_fit(narrow, left_, key_bits)) {
            shift_left(sort_keys_, segments, key_bits, left_);
            plus(sort_keys_, sort_keys_, narrow, left_);
            plus_scalar(sort_keys_, sort_keys_, kFirstKey, left_);
            space_.sorter.sort(sort_keys_, space_.places, origins_, left_);
            return;
        }
        copy(origins_, space_.places, left_);
        sort_by_digits();
        if (segment_bits == 0) return;
        gather(sort_keys_, segments, origins_, left_);
        sort_by_digit(0);
    }

    NPS_DEVICE void merge() const {
        if (right_ == 0) return copy(origins_, space_.places, left_);
        const Ints narrow = narrow_keys();
        if (all_fit(narrow, left_, kKeyBits) && all_fit(narrow[right_at()], right_, kKeyBits)) {
            plus_scalar(sort_keys_, narrow, kFirstKey, extent());
            space_.sorter.merge(sort_keys_, space_.places, origins_, left_, right_);
            return;
        }
        plus_scalar(origins_, space_.places, 4 * (right_at() - left_), size());
        copy(origins_, space_.places, left_);
        sort_by_digits();
    }

    NPS_DEVICE void send(Out<Index> keys, Out<uint8_t> values, int64_t first) const {
        order<Event::MTE3_V>();
        space_.move(view<uint8_t>(sorted_keys_), view<uint8_t>(keys_[half_]), origins_, size(),
                    sizeof(Index), extent());
        space_.move(sorted_values_, values_[half_ * width_], origins_, size(), width_, extent());
        order<Event::V_MTE3>();
        send_again(keys, values, first);
    }

    NPS_DEVICE void send_again(Out<Index> keys, Out<uint8_t> values, int64_t first) const {
        copy_out<Index>(keys + first, sorted_keys_, size());
        copy_out<uint8_t>(values + first * width_, sorted_values_, size() * width_);
    }

  private:
    NPS_DEVICE int32_t size() const { return left_ + right_; }
    NPS_DEVICE int32_t right_at() const { return round_up(left_, Sorter::kGroup); }
    NPS_DEVICE int32_t extent() const { return right_ > 0 ? right_at() + right_ : left_; }

    NPS_DEVICE void fetch_run(In<Index> keys, In<uint8_t> values, Segment run, int32_t at) const {
        if (run.begin == run.end) return;
        at += space_.room - half_;
        copy_in<Index>(keys_[at], keys + run.begin, length_of(run));
        copy_in<uint8_t>(values_[at * width_], values + run.begin * width_,
                         length_of(run) * width_);
    }

    NPS_DEVICE Ints narrow_keys() const {
        return narrowed(keys_[half_], space_.spare(1), extent());
    }

    NPS_DEVICE bool all_fit(const Ints& keys, int32_t count, int32_t bits) const {
        return space_.are_between(keys, 0, (1 << bits) - 1, count);
    }

    NPS_DEVICE void sort_by_digits() const {
        constexpr uint32_t kDigits = sizeof(Index) / 2;
        for (uint32_t digit = 0; digit < kDigits; ++digit) {
            shift_left(scratch(), origins_, sizeof(Index) == 8 ? 1 : 0, size());
            gather(sort_keys_, view<int32_t>(keys_[half_]), scratch(), size(), digit / 2 * 4);
            if (digit + 1 < kDigits) {
                bit_field(sort_keys_, sort_keys_, digit % 2 * 16, 16, size());
                sort_by_digit(0);
            } else {
                shift_right(sort_keys_, sort_keys_, 16, size());
                sort_by_digit(INT16_MIN);
            }
        }
    }

    NPS_DEVICE void sort_by_digit(int32_t least) const {
        plus_scalar(sort_keys_, sort_keys_, kFirstKey - least, size());
        space_.sorter.sort(sort_keys_, origins_, origins_, size());
    }

    Workspace space_;
    int32_t width_;
    Ints sort_keys_;
    Ints origins_;  // the place that each sorted entry comes from
    Tile<Index> keys_;
    Tile<uint8_t> values_;
    Tile<Index> sorted_keys_;
    Tile<uint8_t> sorted_values_;
    int32_t half_ = 0;
    int32_t left_ = 0;
    int32_t right_ = 0;
    int32_t coming_left_ = 0;
    int32_t coming_right_ = 0;
};

}  // namespace nps::vec
