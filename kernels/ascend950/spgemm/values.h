// The values of the result's entries. One thread adds all of an entry's terms that are on chip, in
// stored order, which is what makes the result independent of how the work was divided.
#pragma once

#include "kernels/ascend950/spgemm/workspace.h"

namespace nps::sparse_product {

// Finds columns in one row of the result. Evenly spaced ones, or all if they fit, are kept in UB.
template <class Index>
class ColumnFinder {
  public:
    // It is ready after the next barrier.
    NPS_DEVICE ColumnFinder(In<Index> columns, int64_t size, Shared<uint32_t> memory)
        : columns_(columns), size_(size), samples_(reinterpret_cast<Shared<Index>>(memory)) {
        const int64_t most = tile_capacity() * sizeof(uint32_t) / sizeof(Index);
        while (size > most << shift_) ++shift_;
        count_ = static_cast<int32_t>(((size - 1) >> shift_) + 1);
        for (int32_t k = thread_rank(); k < count_; k += block_size()) {
            store(samples_, k, load(columns, int64_t{k} << shift_));
        }
    }

    // The position of `column`, or -1.
    NPS_DEVICE int64_t find(Index column) const {
        const int32_t sample = first_above<Index>(samples_, 0, count_, column) - 1;
        if (sample < 0) return -1;
        int64_t position = int64_t{sample} << shift_;
        Index found = load(samples_, sample);
        for (int64_t step = (int64_t{1} << shift_) >> 1; step > 0; step >>= 1) {
            if (position + step >= size_) continue;
            const Index ahead = load(columns_, position + step);
            if (ahead > column) continue;
            found = ahead;
            position += step;
        }
        return found == column ? position : -1;
    }

  private:
    In<Index> columns_;
    int64_t size_;
    Shared<Index> samples_;
    int32_t shift_ = 0;
    int32_t count_;
};

// For a pass that writes only the pattern.
struct NoValues {
    NoTerms terms;

    template <class Index>
    NPS_DEVICE void write_run(const TileSorter<Index>&, int32_t, int64_t) {}

    template <class Index>
    NPS_DEVICE void write_long_row(Workspace<Index>&, const Tile&, In<Index>, Segment) {}
};

template <class T>
struct Values {
    using Sum = Accumulator<T>;

    Terms<T> terms;
    Out<T> data;
    Out<Sum> sums;  // as long as `data`, and the same array unless Sum is wider than T
    int64_t zeros;  // how many this thread has written

    template <class Index>
    NPS_DEVICE void write_run(const TileSorter<Index>& sorter, int32_t slot, int64_t entry) {
        write(entry, terms.add_run(zero<Sum>(), sorter, slot));
    }

    // Adds a tile of products at a time to the entries, whose columns are in `indices`.
    template <class Index>
    NPS_DEVICE void write_long_row(Workspace<Index>& space, const Tile& row, In<Index> indices,
                                   Segment entries) {
        TileSorter<Index>& sorter = space.sorter;
        asc_syncthreads();
        const ColumnFinder<Index> finder(indices + entries.begin, entries.end - entries.begin,
                                         sorter.segments);
        for (int64_t k = entries.begin + thread_rank(); k < entries.end; k += block_size()) {
            store(sums, k, zero<Sum>());
        }
        space.stream.seek(row);
        for (int64_t left = row.products; left > 0; left -= tile_capacity()) {
            const int32_t count = static_cast<int32_t>(smaller<int64_t>(tile_capacity(), left));
            space.stream.read(sorter.keys, count, terms);
            sorter.sort(count, false);
            for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
                if (!sorter.starts_run(slot)) continue;
                const int64_t position = finder.find(load(sorter.keys, slot));
                if (position < 0) {
                    report(space.plan.fault, Fault::changed);
                    continue;
                }
                const int64_t k = entries.begin + position;
                store(sums, k, terms.add_run(load(sums, k), sorter, slot));
            }
        }
        asc_syncthreads();
        for (int64_t k = entries.begin + thread_rank(); k < entries.end; k += block_size()) {
            write(k, load(sums, k));
        }
    }

    NPS_DEVICE void write(int64_t entry, Sum sum) {
        const T value = narrow<T>(sum);
        store(data, entry, value);
        zeros += is_zero(value);
    }
};

}  // namespace nps::sparse_product
