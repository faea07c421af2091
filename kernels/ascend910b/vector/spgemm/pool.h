// Collects one core's keys and terms, and reduces them to the sorted distinct keys with their sums.
// Sums stay in front of later terms and the sort is stable, so terms are added in stored order
// however often the pool is reduced.
#pragma once

#include "kernels/ascend910b/vector/spgemm/term_tiles.h"

namespace nps::vec {

template <int32_t kPlanes>
class Pool {
  public:
    static constexpr int32_t kRoom = kPlanes == 2 ? 3072 : 4096;
    static constexpr int32_t kPitch = kRoom + kLanes;

    __aicore__ explicit Pool(UnifiedBuffer& ub)
        : sorter_(ub, kPitch),
          mask_(ub, kPitch),
          places_(take_places(ub, kPitch)),
          scratch_(ub.take<int32_t>(kPitch)),
          guarded_keys_(ub.take<int32_t>(kLanes + kPitch)),
          keys_(guarded_keys_[kLanes]) {
        fill(guarded_keys_, kPadKey, kLanes);
        if constexpr (kPlanes > 0) sums_ = ub.take<float>(kPlanes * kPitch);
    }

    NPS_DEVICE int32_t size() const { return size_; }
    NPS_DEVICE Ints keys() const { return keys_; }
    NPS_DEVICE Floats sums(int32_t plane) const { return sums_[plane * kPitch]; }
    NPS_DEVICE Ints places() const { return places_; }

    // These are free outside `reduce`, which first waits for copies from the spare tiles.
    NPS_DEVICE Ints spare(int32_t which) const { return sorter_.spare(which); }
    NPS_DEVICE Ints scratch() const { return scratch_; }
    NPS_DEVICE const Mask& mask() const { return mask_; }

    NPS_DEVICE bool has_room(int32_t count) const {
        return round_up(end_, kBlock) + count <= kRoom;
    }

    // Keeps the first `count` keys of a reduced pool.
    NPS_DEVICE void truncate(int32_t count) { size_ = end_ = count; }

    NPS_DEVICE void append(const TermTiles<kPlanes>& tiles, int32_t count) {
        if (count == 0) return;
        const int32_t at = round_up(end_, kBlock);
        pad_keys(keys_, end_, at);
        tiles.copy_keys(keys_[at]);
        for (int32_t plane = 0; plane < kPlanes; ++plane) tiles.copy_terms(sums(plane)[at], plane);
        end_ = at + count;
        size_ += count;
    }

    // Scalar code may read the keys afterwards.
    NPS_DEVICE void reduce() {
        if (size_ == 0) return;
        order<Event::MTE3_V>();
        const int32_t padded = round_up(end_, Sorter::kGroup);
        pad_keys(keys_, end_, padded + 1);
        sorter_.sort(keys_, places_, scratch_, padded);
        for (int32_t plane = 0; plane < kPlanes; ++plane) {
            gather(terms(plane), sums(plane), scratch_, size_);
        }
        gather(scratch_, guarded_keys_, places_, size_, 4 * (kLanes - 1));
        mask_.mark_equal(scratch_, keys_, size_);
        mask_.invert(size_);
        const int32_t runs = mask_.compress(run_keys(), keys_, size_);
        if constexpr (kPlanes > 0) sum_runs(runs);
        copy(keys_, run_keys(), runs);
        order<Event::V_S>();
        truncate(runs);
    }

    // The first place from `low` on whose key is at least `key`.
    NPS_DEVICE int32_t find(int32_t key, int32_t low) const {
        for (int32_t high = size_; low < high;) {
            const int32_t middle = (low + high) / 2;
            if (keys_.GetValue(middle) >= key) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

  private:
    NPS_DEVICE Ints run_keys() const { return spare(0); }
    NPS_DEVICE Ints cursors() const { return spare(1); }
    NPS_DEVICE Floats terms(int32_t plane) const { return view<float>(spare(2 + plane)); }

    // Round j adds the j-th term of every run of equal keys that has one. A round costs as much
    // however few runs are left, so scalar code finishes the last of them.
    NPS_DEVICE void sum_runs(int32_t runs) const {
        mask_.compress(cursors(), places_, size_);
        for (int32_t plane = 0; plane < kPlanes; ++plane) {
            gather(sums(plane), terms(plane), cursors(), runs);
            plus_scalar(sums(plane), sums(plane), 0.0f, runs);  // as SciPy, never -0.0
        }
        for (int32_t left = size_ - runs; left > 0;) {
            plus_scalar(cursors(), cursors(), 4, runs);
            at_most(cursors(), cursors(), 4 * size_, runs);
            gather(scratch_, keys_, cursors(), runs);
            mask_.mark_equal(scratch_, run_keys(), runs);
            const int32_t active = mask_.compress(scratch_, places_, runs);
            if (active < 2 * kBlock + runs / 16) return finish_runs(active);
            for (int32_t plane = 0; plane < kPlanes; ++plane) {
                const Floats next = view<float>(scratch_);
                gather(next, terms(plane), cursors(), runs);
                mask_.zero_unmarked(next, runs);
                plus(sums(plane), sums(plane), next, runs);
            }
            left -= active;
        }
    }

    // The places of the runs are in `scratch_`. A padding key follows the last one.
    NPS_DEVICE void finish_runs(int32_t active) const {
        for (int32_t i = 0; i < active; ++i) {
            const int32_t run = scratch_.GetValue(i) / 4;
            const int32_t key = run_keys().GetValue(run), first = cursors().GetValue(run) / 4;
            int32_t past = first + 1;
            while (keys_.GetValue(past) == key) ++past;
            for (int32_t plane = 0; plane < kPlanes; ++plane) {
                const Floats addends = terms(plane);
                float sum = sums(plane).GetValue(run);
                for (int32_t at = first; at < past; ++at) sum += addends.GetValue(at);
                sums(plane).SetValue(run, sum);
            }
        }
        order<Event::S_V>();
    }

    Sorter sorter_;
    Mask mask_;
    Ints places_;
    Ints scratch_;
    Ints guarded_keys_;  // so that the first key has a different one before it
    Ints keys_;
    Floats sums_;
    int32_t size_ = 0;
    int32_t end_ = 0;  // also counts the padding that starts each tile on a block
};

}  // namespace nps::vec
