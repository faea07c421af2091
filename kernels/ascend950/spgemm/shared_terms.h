// Terms for which neighbouring rows of A fetch a row of B once between them. A thread enters one
// entry of A in a small hash table, and one that meets an earlier entry with the same row of B
// takes its columns and values from that entry's slots.
#pragma once

#include "kernels/ascend950/spgemm/product_stream.h"

namespace nps::sparse_product {

// It takes the sorter's segments and spare keys, which are at least as wide as T.
template <class Index, class T>
class SharedTerms {
  public:
    static constexpr bool kShares = true;

    NPS_DEVICE SharedTerms(const Terms<T>& terms, const TileSorter<Index>& sorter)
        : terms_(terms),
          columns_(sorter.keys),
          values_(reinterpret_cast<Shared<T>>(sorter.spare_keys)),
          distances_(reinterpret_cast<Shared<int32_t>>(sorter.segments)) {}

    NPS_DEVICE void stage(int32_t k, int64_t a_entry) const { terms_.stage(k, a_entry); }

    // Among the staged entries whose products all lie in `batch`. It ends with a barrier.
    NPS_DEVICE void match(const StagedEntries& staged, Segment batch) const {
        const Shared<int32_t> table = distances_ + block_size();
        const int32_t k = thread_rank();
        for (int32_t i = 0; i < kTablePerThread; ++i) store(table, k + i * block_size(), INT32_MIN);
        asc_syncthreads();
        const Segment own = 0 < k && k < staged.count ? staged.products_of(k) : Segment{0, 0};
        const bool takes_part =
            batch.begin <= own.begin && own.begin < own.end && own.end <= batch.end;
        const int64_t source = takes_part ? own.begin + load(staged.shifts, k) : 0;
        const uint32_t hash = static_cast<uint32_t>(source) * 2'654'435'761u >> 16;
        const Shared<int32_t> first = table + (hash * kTablePerThread * block_size() >> 16);
        if (takes_part) asc_atomic_max(first, -k);
        asc_syncthreads();
        int32_t distance = 0;
        if (takes_part) {
            const int32_t earlier = -load(first, 0);
            const Segment met = staged.products_of(earlier);
            if (met.begin + load(staged.shifts, earlier) == source &&
                met.end - met.begin == own.end - own.begin) {
                distance = static_cast<int32_t>(own.begin - met.begin);
            }
        }
        store(distances_, k, distance);
        asc_syncthreads();
    }

    // Whether the product is left to `repeat`, which knows it by its negative column.
    NPS_DEVICE bool defers(int32_t slot, int32_t k) const {
        if (load(distances_, k) == 0) return false;
        store(columns_, slot, Index{~k});
        return true;
    }

    NPS_DEVICE void compute(int32_t slot, int32_t k, int64_t b_entry) const {
        store(values_, slot, terms_.compute(slot, k, b_entry));
    }

    NPS_DEVICE void repeat(Slots batch) const {
        asc_syncthreads();
        for (int32_t slot = batch.begin + thread_rank(); slot < batch.end; slot += block_size()) {
            const auto k = ~load(columns_, slot);
            if (k < 0) continue;
            const int32_t from = slot - load(distances_, k);
            store(columns_, slot, load(columns_, from));
            terms_.compute_with(slot, static_cast<int32_t>(k), load(values_, from));
        }
    }

  private:
    static constexpr int32_t kTablePerThread = 2;

    const Terms<T>& terms_;
    Shared<Index> columns_;
    Shared<T> values_;
    Shared<int32_t> distances_;  // back from each staged entry's slots to those that it repeats
};

}  // namespace nps::sparse_product
