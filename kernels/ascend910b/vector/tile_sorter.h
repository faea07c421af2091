// Sorts a tile of keys of any range, with values of `width` bytes, while the next one is copied in.
// Keys are sorted once where they fit the sorter's, and otherwise once for each 16 bits.
#pragma once

#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

// As many runs as MrgSort takes.
inline constexpr int32_t kWayBits = 2;
inline constexpr int32_t kWays = 1 << kWayBits;

// What goes into a tile: one run of entries to sort, or several to merge. Any may be empty.
struct Runs {
    Segment at[kWays];
};

// Where a tile's runs lie in UB: those that are not empty, each from a whole group on.
struct RunLayout {
    int32_t count = 0;
    int32_t size = 0;
    int32_t extent = 0;
    int32_t starts[kWays] = {};
    uint16_t lengths[kWays] = {};

    NPS_DEVICE int32_t add(int32_t length) {
        const int32_t start = round_up(extent, Sorter::kGroup);
        starts[count] = start;
        lengths[count++] = static_cast<uint16_t>(length);
        size += length;
        extent = start + length;
        return start;
    }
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
        coming_ = RunLayout();
        for (int32_t k = 0; k < kWays; ++k) fetch_run(keys, values, runs.at[k]);
    }

    NPS_DEVICE void advance() {
        order<Event::MTE2_V>();
        half_ = space_.room - half_;
        runs_ = coming_;
    }

    // By segment, then by key. `segments` numbers each entry's, in `segment_bits` bits.
    NPS_DEVICE void sort(const Ints& segments, int32_t segment_bits) const {
        const int32_t key_bits = kKeyBits - segment_bits;
        const Ints narrow = narrow_keys();
        if (all_fit(narrow, size(), key_bits)) {
            shift_left(sort_keys_, segments, key_bits, size());
            plus(sort_keys_, sort_keys_, narrow, size());
            plus_scalar(sort_keys_, sort_keys_, kFirstKey, size());
            space_.sorter.sort(sort_keys_, space_.places, origins_, size());
            return;
        }
        copy(origins_, space_.places, size());
        sort_by_digits();
        if (segment_bits == 0) return;
        gather(sort_keys_, segments, origins_, size());
        sort_by_digit(0);
    }

    NPS_DEVICE void merge() const {
        if (runs_.count == 1) return copy(origins_, space_.places, size());
        const Ints narrow = narrow_keys();
        if (all_runs_fit(narrow)) return merge_at_once(narrow);
        for (int32_t k = runs_.count - 1, end = size(); k >= 0; end -= runs_.lengths[k--]) {
            const int32_t gaps = runs_.starts[k] + runs_.lengths[k] - end;
            plus_scalar(origins_, space_.places, 4 * gaps, end);
        }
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
    NPS_DEVICE int32_t size() const { return runs_.size; }
    NPS_DEVICE int32_t extent() const { return runs_.extent; }

    NPS_DEVICE void fetch_run(In<Index> keys, In<uint8_t> values, Segment run) {
        if (run.begin == run.end) return;
        const int32_t at = space_.room - half_ + coming_.add(length_of(run));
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

    NPS_DEVICE bool all_runs_fit(const Ints& keys) const {
        for (int32_t k = 0; k < runs_.count; ++k) {
            if (!all_fit(keys[runs_.starts[k]], runs_.lengths[k], kKeyBits)) return false;
        }
        return true;
    }

    NPS_DEVICE void merge_at_once(const Ints& keys) const {
        constexpr int32_t kGroup = Sorter::kGroup;
        plus_scalar(sort_keys_, keys, kFirstKey, extent());
        for (int32_t k = 0; k < runs_.count; ++k) {
            const int32_t end = runs_.starts[k] + runs_.lengths[k];
            pad_keys(sort_keys_, end, round_up(end, kGroup));
        }
        // A record is two floats.
        const Floats records = view<float>(space_.spare(0)), merged = view<float>(space_.spare(2));
        Sorter::make_records(records, sort_keys_, space_.places, round_up(extent(), kGroup));
        const AscendC::MrgSortSrcList<float> sources(records, records[2 * runs_.starts[1]],
                                                     records[2 * runs_.starts[2]],
                                                     records[2 * runs_.starts[3]]);
        const auto used = static_cast<uint16_t>((1 << runs_.count) - 1);
        AscendC::MrgSort(merged, sources, AscendC::MrgSort4Info(runs_.lengths, false, used, 1));
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Extract(view<float>(sort_keys_), view<uint32_t>(origins_), merged,
                         round_up(size(), kGroup) / kGroup);
        AscendC::PipeBarrier<PIPE_V>();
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
    RunLayout runs_;
    RunLayout coming_;
};

}  // namespace nps::vec
