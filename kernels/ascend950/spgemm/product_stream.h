// Reads the products of A's entries with B's rows, in the order in which they must be added.
// Neighbouring threads take neighbouring products, so reads of B coalesce whatever its rows'
// lengths.
#pragma once

#include "kernels/ascend950/marks.h"
#include "kernels/ascend950/spgemm/row_tiles.h"
#include "kernels/common/values/values.h"

namespace nps::sparse_product {

// For passes that need only the products' columns.
struct NoTerms {
    static constexpr bool kShares = false;
    static constexpr size_t kBytesPerThread = 0;

    NPS_DEVICE void stage(int32_t, int64_t) const {}
    NPS_DEVICE void compute(int32_t, int32_t, int64_t) const {}
};

// The values of the products that were last read, by the slot into which each was read.
template <class T>
class Terms {
  public:
    using Sum = Accumulator<T>;
    static constexpr bool kShares = false;  // see shared_terms.h
    static constexpr size_t kBytesPerThread = (kTilePerThread + 1) * sizeof(Sum);

    NPS_DEVICE Terms(Arena& arena, In<T> a_data, In<T> b_data)
        : a_data_(a_data),
          b_data_(b_data),
          factors_(arena.take<Sum>(1)),
          terms_(arena.take<Sum>(kTilePerThread)) {}

    NPS_DEVICE void stage(int32_t k, int64_t a_entry) const {
        store(factors_, k, widen(load(a_data_, a_entry)));
    }

    // Returns B's value.
    NPS_DEVICE Sum compute(int32_t slot, int32_t k, int64_t b_entry) const {
        const Sum value = widen(load(b_data_, b_entry));
        compute_with(slot, k, value);
        return value;
    }

    NPS_DEVICE void compute_with(int32_t slot, int32_t k, Sum value) const {
        store(terms_, slot, multiply(load(factors_, k), value));
    }

    NPS_DEVICE void set(int32_t slot, Sum term) const { store(terms_, slot, term); }

    NPS_DEVICE void close_up(const Marks& marks, int32_t first, int32_t count) const {
        marks.close_up<Sum>(terms_ + first, count);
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

// The entries of A that are on chip.
struct StagedEntries {
    Shared<int64_t> ends;    // the product after each one's last
    Shared<int64_t> shifts;  // from the number of one of its products to the entry of B
    int32_t count;

    // For all but the first.
    NPS_DEVICE Segment products_of(int32_t k) const { return {load(ends, k - 1), load(ends, k)}; }
};

template <class Index>
class ProductStream {
  public:
    static constexpr size_t kBytesPerThread = 2 * sizeof(int64_t);

    NPS_DEVICE ProductStream(Arena& arena, const Plan<Index>& plan, int64_t end_entry)
        : plan_(plan),
          staged_{arena.take<int64_t>(1), arena.take<int64_t>(1), 0},
          end_entry_(end_entry) {}

    NPS_DEVICE void seek(const Tile& tile) {
        if (product_ == tile.first_product) return;
        product_ = staged_end_ = tile.first_product;
        entry_ = tile.first_entry;
        pause_ = tile.fits() ? 0 : tile.end_entry;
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
            if constexpr (AnyTerms::kShares) terms.match(staged_, {product_, product_ + batch});
            for (int32_t i = thread_rank(); i < batch; i += block_size()) {
                const int32_t k =
                    first_above<int64_t>(staged_.ends, 0, staged_.count - 1, product_ + i);
                if constexpr (AnyTerms::kShares) {
                    if (terms.defers(done + i, k)) continue;
                }
                const int64_t b_entry = product_ + i + load(staged_.shifts, k);
                store(columns, done + i, checked(load(plan_.b_indices, b_entry)));
                terms.compute(done + i, k, b_entry);
            }
            if constexpr (AnyTerms::kShares) terms.repeat({done, done + batch});
            product_ += batch;
            done += batch;
            asc_syncthreads();
        }
    }

  private:
    // Brings one entry of A for each thread on chip.
    template <class AnyTerms>
    NPS_DEVICE void stage(const AnyTerms& terms) {
        const int64_t end = entry_ < pause_ ? pause_ : end_entry_;
        staged_.count = static_cast<int32_t>(smaller<int64_t>(block_size(), end - entry_));
        const int32_t k = thread_rank();
        // Each thread needs its neighbour's offset too, which is cheaper to pass through UB.
        if (k < staged_.count) store(staged_.ends, k, load(plan_.offsets, entry_ + k + 1));
        asc_syncthreads();
        if (k < staged_.count) {
            const int64_t begin = k > 0 ? load(staged_.ends, k - 1) : product_;
            store(staged_.shifts, k, load(plan_.sources, entry_ + k) - begin);
            terms.stage(k, entry_ + k);
        }
        staged_end_ = load(staged_.ends, staged_.count - 1);
        entry_ += staged_.count;
        asc_syncthreads();
    }

    NPS_DEVICE Index checked(Index column) const {
        if (within(column, plan_.columns)) return column;
        report(plan_.fault, Fault::bad_index);
        return 0;
    }

    const Plan<Index>& plan_;
    StagedEntries staged_;
    int64_t end_entry_;
    int64_t pause_ = 0;  // a long row may be read again, so staging stops at its end
    int64_t entry_ = 0;
    int64_t product_ = -1;
    int64_t staged_end_ = -1;
};

}  // namespace nps::sparse_product
