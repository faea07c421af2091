// One core's rows of A @ B, in pieces that follow each other in the result. A piece is a batch of
// short rows, or one long row, or as many of its least remaining columns as the pool holds.
#pragma once

#include "kernels/ascend910b/vector/spgemm/pool.h"

namespace nps::vec {

template <int32_t kPlanes>
class Pieces {
  public:
    __aicore__ Pieces(UnifiedBuffer& ub, const Product& product, Segment share)
        : plan_(product.plan),
          column_bits_(product.column_bits()),
          share_end_(share.end),
          batch_{share.begin, share.begin},
          pool_(ub),
          tiles_(ub, product, share, pool_.places()) {}

    // Leaves the next piece in the pool, unless the rows are done or there is a fault.
    NPS_DEVICE bool advance() {
        int32_t first = end_key_;
        if (ends_batch()) {
            if (batch_.end == share_end_) return false;
            batch_ = {batch_.end, end_of_batch(batch_.end)};
            first = kFirstKey;
            measured_rows_ = 0;
        }
        end_key_ = kPadKey;
        pool_.truncate(0);
        for (tiles_.start(batch_); tiles_.advance();) collect(first);
        if (fault() != Fault::none) return false;
        pool_.reduce();
        return true;
    }

    // Gives `lengths.put` the number of entries in each row that this piece completes.
    template <class Lengths>
    NPS_DEVICE void measure_rows(Lengths& lengths) {
        for (int32_t at = 0; measured_rows_ < length_of(batch_); ++measured_rows_) {
            const int32_t next_row_key = kFirstKey + ((measured_rows_ + 1) << column_bits_);
            const int32_t past = pool_.find(next_row_key, at);
            row_length_ += past - at;
            at = past;
            if (next_row_key > end_key_) break;
            lengths.put(row_length_);
            row_length_ = 0;
        }
        order<Event::S_V>();
    }

    NPS_DEVICE void copy_columns(const Ints& to) const {
        plus_scalar(to, pool_.keys(), -kFirstKey, pool_.size());
        bit_field(to, to, 0, column_bits_, pool_.size());
    }

    NPS_DEVICE const Pool<kPlanes>& pool() const { return pool_; }
    NPS_DEVICE Segment batch() const { return batch_; }
    NPS_DEVICE bool ends_batch() const { return end_key_ == kPadKey; }
    NPS_DEVICE Fault fault() const { return tiles_.fault(); }

  private:
    // With its padding, a batch sorts in three levels of merges.
    static constexpr int64_t kBatchWork = 2016;
    static constexpr int32_t kMostKept = Pool<kPlanes>::kRoom * 5 / 8;
    static_assert(kMostKept + TermTiles<kPlanes>::kSlots <= Pool<kPlanes>::kRoom);

    NPS_DEVICE int64_t end_of_batch(int64_t first) const {
        const int64_t most_rows = smaller(kBatchWork, int64_t{1} << (kKeyBits - column_bits_));
        const Segment ends = {first + 2, smaller(first + most_rows, share_end_) + 1};
        return plan_.first_row_from(plan_.work_before(first) + kBatchWork + 1, ends) - 1;
    }

    NPS_DEVICE void collect(int32_t first) {
        int32_t count = tiles_.keep_between(first, end_key_, pool_.mask());
        if (!pool_.has_room(count)) {
            pool_.reduce();
            if (pool_.size() > kMostKept) {
                end_key_ = pool_.keys().GetValue(kMostKept);
                order<Event::S_V>();
                pool_.truncate(kMostKept);
                count = tiles_.keep_between(first, end_key_, pool_.mask());
            }
        }
        pool_.append(tiles_, count);
    }

    ProductRows<int32_t> plan_;
    int32_t column_bits_;
    int64_t share_end_;
    Segment batch_;
    Pool<kPlanes> pool_;
    TermTiles<kPlanes> tiles_;
    int32_t end_key_ = kPadKey;
    int32_t measured_rows_ = 0;
    int32_t row_length_ = 0;
};

}  // namespace nps::vec
