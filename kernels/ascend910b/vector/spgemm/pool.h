// Collects one core's keys and terms, and reduces them to the sorted distinct keys with their sums.
// Sums stay in front of later terms and the sort is stable, so terms are added in stored order
// however often the pool is reduced.
#pragma once

#include "kernels/ascend910b/vector/sorter.h"
#include "kernels/ascend910b/vector/spgemm/ring.h"

namespace nps::vec::spgemm {

NPS_DEVICE int32_t pool_room(int32_t words) { return words <= 1 ? 4096 : words == 2 ? 2560 : 1792; }

// The most entries of a mask that screen a batch's products. Their sums always fit the pool.
NPS_DEVICE int32_t screen_room(int32_t words) { return words == 1 ? 2048 : 512; }

class Pool {
  public:
    __aicore__ Pool(UnifiedBuffer& ub, Form form)
        : words_(form.words),
          room_(pool_room(words_)),
          pitch_(room_ + kLanes),
          sorter_(ub, words_ <= 2 ? pitch_ : round_up(pitch_ * 3 / 2, kLanes)),
          mask_(ub, pitch_),
          places_(take_places(ub, pitch_)),
          ring_(ub, form, places_),
          scratch_(ub.take<int32_t>(pitch_)),
          keys_(ub.take<int32_t>((1 + words_) * pitch_)) {}

    NPS_DEVICE const Ring& ring() const { return ring_; }
    NPS_DEVICE int32_t room() const { return room_; }
    NPS_DEVICE int32_t size() const { return size_; }
    NPS_DEVICE Ints keys() const { return keys_; }
    NPS_DEVICE Planes terms() const { return {keys_[words_ > 0 ? pitch_ : 0], pitch_, words_}; }
    NPS_DEVICE Ints places() const { return places_; }

    // Free between the calls below: one tile, and at least two more than a value has words.
    NPS_DEVICE Ints scratch() const { return scratch_; }
    NPS_DEVICE Planes spare() const { return {sorter_.spare(0), pitch_, words_}; }
    NPS_DEVICE const Mask& mask() const { return mask_; }
    NPS_DEVICE const Sorter& sorter() const { return sorter_; }

    // Where the next keys and terms go, since vector instructions start on a block.
    NPS_DEVICE int32_t next() const { return round_up(end_, kBlock); }

    NPS_DEVICE void grow(int32_t count) {
        if (count == 0) return;
        pad_keys(keys_, end_, next());
        end_ = next() + count;
        size_ += count;
    }

    // Keeps the first `count` keys of a reduced pool.
    NPS_DEVICE void truncate(int32_t count) { size_ = end_ = count; }

    NPS_DEVICE void reduce() {
        if (size_ == 0) return;
        const int32_t padded = round_up(end_, Sorter::kGroup);
        pad_keys(keys_, end_, padded + 1);
        // A value of one word is its own payload.
        const bool rides = words_ == 1;
        sorter_.sort(keys_, rides ? terms()[0] : places_, rides ? terms()[0] : scratch_, padded);
        for (int32_t plane = 0; !rides && plane < words_; ++plane) {
            gather(spare()[0], terms()[plane], scratch_, size_);
            copy(terms()[plane], spare()[0], size_);
        }
        sum_runs();
    }

    // Replaces the pool by `count` sorted columns and their terms.
    NPS_DEVICE void load(In<int32_t> columns, In<int32_t> values, int32_t count) {
        AscendC::PipeBarrier<PIPE_ALL>();
        copy_in<int32_t>(keys_, columns, count);
        if (words_ > 0) copy_in<int32_t>(spare()[0], values, count * words_);
        order<Event::MTE2_V>();
        times_scalar(scratch_, places_, words_, count);
        for (int32_t plane = 0; plane < words_; ++plane) {
            gather(terms()[plane], spare()[0], scratch_, count, 4 * plane);
        }
        pad_keys(keys_, count, count + 1);
        truncate(count);
    }

    // Reduces keys that are sorted, and followed by padding.
    NPS_DEVICE void sum_runs() {
        gather(scratch_, keys_, places_, size_, 4);
        mask_.mark_equal(scratch_, keys_, size_);
        mask_.invert(size_);
        const int32_t runs = mask_.compress(scratch_, keys_, size_);
        if (runs == size_) return truncate(runs);
        copy(keys_, scratch_, runs);
        if (words_ > 0) add_terms(runs);
        truncate(runs);
    }

    NPS_DEVICE void drop_zeros() {
        ring_.mark_zeros(mask_, terms(), spare(), size_);
        mask_.invert(size_);
        keep_marked();
    }

    NPS_DEVICE void keep_marked() {
        const int32_t kept = mask_.compress(scratch_, keys_, size_);
        if (kept == size_) return;
        for (int32_t plane = 0; plane <= words_ && kept > 0; ++plane) {
            mask_.compress(scratch_, keys_[plane * pitch_], size_);
            copy(keys_[plane * pitch_], scratch_, kept);
        }
        truncate(kept);
    }

    // Keeps the entries at the `count` rising places in the scratch tile.
    NPS_DEVICE void keep_listed(int32_t count) {
        for (int32_t plane = 0; plane <= words_ && 0 < count && count < size_; ++plane) {
            gather(spare()[0], keys_[plane * pitch_], scratch_, count);
            copy(keys_[plane * pitch_], spare()[0], count);
        }
        truncate(count);
    }

    // Whoever next writes the pool or its spare tiles waits for these copies.
    NPS_DEVICE void send(Out<int32_t> columns, Out<int32_t> values) const {
        if (words_ > 1) interleave();
        order<Event::V_MTE3>();
        copy_out<int32_t>(columns, keys_, size_);
        if (words_ == 0) return;
        copy_out<int32_t>(values, words_ > 1 ? spare()[0] : terms()[0], size_ * words_);
    }

  private:
    // The mask marks each run's last key. Round j adds the j-th term of every run that has one. A
    // round costs as much however few runs are left, so scalar code finishes the last of them.
    NPS_DEVICE void add_terms(int32_t runs) const {
        const Planes sums = terms(), addends = spare().from(2 * pitch_);
        const Ints zero_then_ends = spare()[0], ends = zero_then_ends[kBlock], cursors = spare()[1];
        fill(zero_then_ends, 0, kBlock);
        mask_.compress(ends, places_, size_);
        plus_scalar(ends, ends, 4, runs);
        gather(cursors, zero_then_ends, places_, runs, 4 * (kBlock - 1));
        copy_planes(addends, sums, size_);
        gather_planes(sums, addends, cursors, runs);
        for (int32_t left = size_ - runs; left > 0;) {
            plus_scalar(cursors, cursors, 4, runs);
            least(cursors, cursors, ends, runs);
            mask_.mark_equal(cursors, ends, runs);
            mask_.invert(runs);
            const int32_t active = mask_.compress(scratch_, places_, runs);
            if (!ring_.repays_vectors(active, runs)) {
                return ring_.finish({sums, addends, scratch_, cursors, ends, active});
            }
            // The planes share the scratch tile.
            const Planes next = {scratch_, room_ / words_, words_};
            for (int32_t done = 0; done < runs; done += next.pitch) {
                const int32_t count = smaller(runs - done, next.pitch);
                if (done > 0) {
                    mask_.mark_equal(cursors[done], ends[done], count);
                    mask_.invert(count);
                }
                gather_planes(next, addends, cursors[done], count);
                for (int32_t plane = 0; plane < words_; ++plane) {
                    mask_.zero_unmarked(view<float>(next[plane]), count);
                }
                ring_.add_to(sums.from(done), next, count);
            }
            left -= active;
        }
    }

    NPS_DEVICE void interleave() const {
        const Ints element = scratch_, plane = spare()[words_];
        const int32_t total = words_ * size_, most = smaller(total, room_), shift = words_ / 2;
        shift_right(element, places_, 2 + shift, most);
        shift_left(element, element, 2, most);
        bit_field(plane, places_, 2, shift, most);
        times_scalar(plane, plane, 4 * pitch_, most);
        plus(element, element, plane, most);
        for (int32_t done = 0; done < total; done += room_) {
            gather(spare()[0][done], terms()[0], element, smaller(total - done, room_),
                   4 * done / words_);
        }
    }

    int32_t words_;
    int32_t room_;
    int32_t pitch_;
    Sorter sorter_;
    Mask mask_;
    Ints places_;
    Ring ring_;
    Ints scratch_;
    Ints keys_;  // and after them the planes of the terms
    int32_t size_ = 0;
    int32_t end_ = 0;  // also counts the padding that starts each tile on a block
};

}  // namespace nps::vec::spgemm
