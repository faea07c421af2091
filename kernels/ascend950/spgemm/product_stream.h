// Reads the products of A's entries with B's rows, in the order in which they must be added.
// Neighbouring threads take neighbouring products, so reads of B coalesce whatever its rows'
// lengths.
#pragma once

#include "kernels/ascend950/spgemm/row_tiles.h"
#include "kernels/common/values/values.h"

namespace nps::sparse_product {

// For passes that need only the products' columns.
struct NoTerms {
    static constexpr size_t kBytesPerThread = 0;

    NPS_DEVICE void stage(int32_t, int64_t) const {}
    NPS_DEVICE void compute(int32_t, int32_t, int64_t) const {}
};

// The values of the products that were last read, by the slot into which each was read.
template <class T>
class Terms {
  public:
    using Sum = Accumulator<T>;
    static constexpr size_t kBytesPerThread = (kTilePerThread + 1) * sizeof(Sum);

    NPS_DEVICE Terms(Arena& arena, In<T> a_data, In<T> b_data)
        : a_data_(a_data),
          b_data_(b_data),
          factors_(arena.take<Sum>(1)),
          terms_(arena.take<Sum>(kTilePerThread)) {}

    NPS_DEVICE void stage(int32_t k, int64_t a_entry) const {
        store(factors_, k, widen(load(a_data_, a_entry)));
    }

    NPS_DEVICE void compute(int32_t slot, int32_t k, int64_t b_entry) const {
        store(terms_, slot, multiply(load(factors_, k), widen(load(b_data_, b_entry))));
    }

    // Adds to `sum` the terms of the run that starts at `slot`. The sort was stable, so they come
    // in stored order.
    template <class Key>
    NPS_DEVICE Sum add_run(Sum sum, const TileSorter<Key>& sorter, int32_t slot) const {
        const int32_t end = sorter.segment_of(slot).end;
        const Key column = load(sorter.keys, slot);
        do {
            sum = add(sum, load(terms_, load(sorter.origins, slot)));
        } while (++slot < end && load(sorter.keys, slot) == column);
        return sum;
    }

  private:
    In<T> a_data_;
    In<T> b_data_;
    Shared<Sum> factors_;
    Shared<Sum> terms_;
};

template <class Index>
class ProductStream {
  public:
    static constexpr size_t kBytesPerThread = 2 * sizeof(int64_t);

    NPS_DEVICE ProductStream(Arena& arena, const Plan<Index>& plan, int64_t end_entry)
        : plan_(plan),
          ends_(arena.take<int64_t>(1)),
          shifts_(arena.take<int64_t>(1)),
          end_entry_(end_entry) {}

    NPS_DEVICE void seek(const Tile& tile) {
        if (product_ == tile.first_product) return;
        product_ = staged_end_ = tile.first_product;
        entry_ = tile.first_entry;
    }

    // Puts the columns of the next `count` products in `columns`. It waits until the block is done
    // with what was read before, and ends with a barrier.
    template <class AnyTerms>
    NPS_DEVICE void read(Shared<Index> columns, int32_t count, const AnyTerms& terms) {
        asc_syncthreads();
        for (int32_t done = 0; done < count;) {
            if (product_ == staged_end_) stage(terms);
            const int32_t batch =
                static_cast<int32_t>(smaller<int64_t>(count - done, staged_end_ - product_));
            for (int32_t i = thread_rank(); i < batch; i += block_size()) {
                const int32_t k = first_above<int64_t>(ends_, 0, staged_ - 1, product_ + i);
                const int64_t b_entry = product_ + i + load(shifts_, k);
                store(columns, done + i, checked(load(plan_.b_indices, b_entry)));
                terms.compute(done + i, k, b_entry);
            }
            product_ += batch;
            done += batch;
            asc_syncthreads();
        }
    }

  private:
    // Brings one entry of A for each thread on chip.
    template <class AnyTerms>
    NPS_DEVICE void stage(const AnyTerms& terms) {
        staged_ = static_cast<int32_t>(smaller<int64_t>(block_size(), end_entry_ - entry_));
        const int32_t k = thread_rank();
        // Each thread needs its neighbour's offset too, which is cheaper to pass through UB.
        if (k < staged_) store(ends_, k, load(plan_.offsets, entry_ + k + 1));
        asc_syncthreads();
        if (k < staged_) {
            const int64_t begin = k > 0 ? load(ends_, k - 1) : product_;
            store(shifts_, k, load(plan_.sources, entry_ + k) - begin);
            terms.stage(k, entry_ + k);
        }
        staged_end_ = load(ends_, staged_ - 1);
        entry_ += staged_;
        asc_syncthreads();
    }

    NPS_DEVICE Index checked(Index column) const {
        if (within(column, plan_.columns)) return column;
        report(plan_.fault, Fault::bad_index);
        return 0;
    }

    const Plan<Index>& plan_;
    Shared<int64_t> ends_;    // the product after each staged entry's last
    Shared<int64_t> shifts_;  // from the number of one of its products to the entry of B
    int64_t end_entry_;
    int64_t entry_ = 0;
    int64_t product_ = -1;
    int64_t staged_end_ = -1;
    int32_t staged_ = 0;
};

}  // namespace nps::sparse_product
