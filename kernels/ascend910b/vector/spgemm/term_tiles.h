// The terms of a batch of rows in stored order, a tile at a time. Scalar code copies each row of B
// to whole blocks of a tile and notes each block's row and entry of A. The vector unit then makes
// keys and terms of them, while the next tile is copied.
#pragma once

#include "kernels/ascend910b/product_rows.h"
#include "kernels/ascend910b/vector/sorter.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec {

// A @ B. A value is kPlanes floats: two if complex, and none when only the pattern is wanted.
struct Product {
    ProductRows<int32_t> plan;
    int32_t columns;
    In<float> a_data;
    In<float> b_data;

    // A key holds the row within its batch above this many bits of column.
    NPS_DEVICE int32_t column_bits() const { return larger(bits_for(columns - 1), 1); }
};

template <int32_t kPlanes>
class TermTiles {
  public:
    static constexpr int32_t kSlots = 1024;

    __aicore__ TermTiles(UnifiedBuffer& ub, const Product& product, Segment share,
                         const Ints& places)
        : product_(product),
          column_bits_(product.column_bits()),
          last_row_(share.end),
          last_entry_(
              smaller<int64_t>(load(product.plan.a_indptr, share.end), product.plan.a_entries)),
          a_indptr_(ub, product.plan.a_indptr),
          offsets_(ub, product.plan.offsets),
          sources_(ub, product.plan.sources),
          a_data_(ub, product.a_data),
          columns_(ub.take<int32_t>(2 * kSlots)),
          row_keys_(ub.take<int32_t>(2 * kBlocks)),
          keys_(ub.take<int32_t>(kSlots)),
          scratch_(ub.take<int32_t>(kSlots)),
          valid_(ub, kSlots) {
        if constexpr (kPlanes > 0) {
            factors_ = ub.take<float>(2 * kSlots * kPlanes);
            scales_ = ub.take<float>(2 * kBlocks * kPlanes);
            terms_ = ub.take<float>(kSlots * kPlanes);
        }
        if constexpr (kPlanes == 2) {
            factor_planes_ = ub.take<float>(2 * kSlots);
            pair_places_ = ub.take<int32_t>(kSlots);
            shift_left(pair_places_, places, 1, kSlots);
        }
    }

    NPS_DEVICE void start(Segment batch) {
        batch_ = batch;
        row_ = batch.begin;
        entries_ = factors_left_ = {0, 0};
        fetch();
    }

    // Makes the next tile, unless the batch is done or there is a fault.
    NPS_DEVICE bool advance() {
        slots_ = coming_slots_;
        terms_here_ = coming_terms_;
        if (slots_ == 0 || fault_ != Fault::none) return false;
        half_ = 1 - half_;
        order<Event::MTE2_V>();
        order<Event::S_V>();
        make_keys();
        if constexpr (kPlanes > 0) make_terms();
        fetch();
        if (valid_.compress(scratch_, keys_, slots_) != terms_here_) fault_ = Fault::bad_index;
        return fault_ == Fault::none;
    }

    // Leaves only the keys from `first` to before `end` valid, and returns their number.
    NPS_DEVICE int32_t keep_between(int32_t first, int32_t end, const Mask& spare) const {
        if (first == kFirstKey && end == kPadKey) return terms_here_;
        spare.mark_between(keys_, first, end - 1, scratch_, slots_);
        valid_.intersect(spare, slots_);
        return valid_.compress(scratch_, keys_, slots_);
    }

    NPS_DEVICE void copy_keys(const Ints& to) const { valid_.compress(to, keys_, slots_); }

    NPS_DEVICE void copy_terms(const Floats& to, int32_t plane) const {
        valid_.compress(to, terms_[plane * kSlots], slots_);
    }

    NPS_DEVICE Fault fault() const { return fault_; }

  private:
    static constexpr int32_t kBlocks = kSlots / kBlock;
    static constexpr int32_t kNoColumn = -1;

    NPS_DEVICE bool next_entry() {
        while (entries_.begin == entries_.end) {
            if (row_ == batch_.end) return false;
            const Segment entries = {a_indptr_.at(row_, last_row_ + 1),
                                     a_indptr_.at(row_ + 1, last_row_ + 1)};
            if (!within(entries, product_.plan.a_entries)) {
                fault_ = Fault::bad_indptr;
                return false;
            }
            entries_ = entries;
            row_key_ = kFirstKey + static_cast<int32_t>((row_++ - batch_.begin) << column_bits_);
        }
        const int64_t entry = entries_.begin++, end = larger(last_entry_, entries_.end);
        const int64_t first = sources_.at(entry, end), before = offsets_.at(entry, end + 1);
        factors_left_ = {first, first + offsets_.at(entry + 1, end + 1) - before};
        for (int32_t plane = 0; plane < kPlanes; ++plane) {
            scale_[plane] = a_data_.at(entry * kPlanes + plane, end * kPlanes);
        }
        return true;
    }

    // The vector unit is done with the other half: scalar code has since waited for a count.
    NPS_DEVICE void fetch() {
        const int32_t other_half = 1 - half_;
        coming_slots_ = coming_terms_ = 0;
        while (coming_slots_ < kSlots) {
            const int64_t first = factors_left_.begin;
            if (first == factors_left_.end) {
                if (next_entry()) continue;
                return;
            }
            const int32_t at = other_half * kSlots + coming_slots_;
            const int32_t count =
                length_of({first, smaller(factors_left_.end, first + kSlots - coming_slots_)});
            copy_in(columns_[at], product_.plan.b_indices + first, count, kNoColumn);
            if constexpr (kPlanes > 0) {
                copy_in<float>(factors_[at * kPlanes], product_.b_data + first * kPlanes,
                               count * kPlanes);
            }
            for (int32_t block = at / kBlock; block * kBlock < at + count; ++block) {
                row_keys_.SetValue(block, row_key_);
                for (int32_t plane = 0; plane < kPlanes; ++plane) {
                    scales_.SetValue(plane * 2 * kBlocks + block, scale_[plane]);
                }
            }
            factors_left_.begin += count;
            coming_slots_ += round_up(count, kBlock);
            coming_terms_ += count;
        }
    }

    // Repeats each block's value in all its slots.
    template <class T>
    NPS_DEVICE void spread(const Tile<T>& to, const Tile<T>& of_blocks) const {
        AscendC::Brcb(view<uint32_t>(to), view<uint32_t>(of_blocks[half_ * kBlocks]),
                      static_cast<uint8_t>(round_up(slots_, kLanes) / kLanes), {1, kBlock});
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE void make_keys() const {
        valid_.mark_between(columns_[half_ * kSlots], 0, product_.columns - 1, scratch_, slots_);
        spread(keys_, row_keys_);
        plus(keys_, keys_, scratch_, slots_);
    }

    NPS_DEVICE void make_terms() const {
        const Floats factors = factors_[half_ * kSlots * kPlanes];
        if constexpr (kPlanes == 1) {
            spread(terms_, scales_);
            times(terms_, terms_, factors, slots_);
        } else {
            const Floats real = terms_, imag = terms_[kSlots], a = view<float>(scratch_);
            const Floats b_real = factor_planes_, b_imag = factor_planes_[kSlots];
            gather(b_real, factors, pair_places_, slots_);
            gather(b_imag, factors, pair_places_, slots_, 4);
            spread(a, scales_);
            times(real, a, b_real, slots_);
            times(imag, a, b_imag, slots_);
            spread(a, scales_[2 * kBlocks]);
            times(b_imag, a, b_imag, slots_);
            times(b_real, a, b_real, slots_);
            minus(real, real, b_imag, slots_);
            plus(imag, imag, b_real, slots_);
        }
    }

    Product product_;
    int32_t column_bits_;
    int64_t last_row_;  // these two only bound how far the readers look ahead
    int64_t last_entry_;
    Reader<int32_t> a_indptr_;
    Reader<int64_t> offsets_;
    Reader<int32_t> sources_;
    Reader<float> a_data_;

    // Where the walk stands.
    Segment batch_ = {0, 0};
    int64_t row_ = 0;
    Segment entries_ = {0, 0};
    Segment factors_left_ = {0, 0};
    int32_t row_key_ = 0;
    float scale_[2] = {0.0f, 0.0f};
    Fault fault_ = Fault::none;

    // In two halves, as fetched.
    Ints columns_;
    Ints row_keys_;
    Floats factors_;
    Floats scales_;
    int32_t half_ = 0;
    int32_t coming_slots_ = 0;
    int32_t coming_terms_ = 0;

    // The current tile.
    Ints keys_;
    Ints scratch_;
    Mask valid_;
    Floats terms_;
    Floats factor_planes_;
    Ints pair_places_;
    int32_t slots_ = 0;
    int32_t terms_here_ = 0;
};

}  // namespace nps::vec
