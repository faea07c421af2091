// Sparse to dense with one item for each element or entry, so that neighbours share cache lines.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps {

template <class Word>
struct ClearLines {
    static constexpr const char* name = "to_dense_clear";

    NPS_DEVICE static Fault body(int64_t i, int64_t length, int64_t stride, Out<Word> out) {
        const int64_t line = i / length;
        store(out, i + line * (stride - length), zero<Word>());
        return Fault::none;
    }
};

template <class Index>
struct EntriesBeforeRow {
    In<Index> indptr;
    int64_t base;

    NPS_DEVICE int64_t operator()(int64_t row) const {
        return subtract<int64_t>(load(indptr, row), base);
    }
};

// The rows are sorted. The first entry of each run of equal indices writes the run's sum.
template <class Index, class T>
struct PlaceEntries {
    static constexpr const char* name = "to_dense";

    NPS_DEVICE static Fault body(int64_t entry, In<Index> indptr, int64_t rows, In<Index> indices,
                                 In<T> data, int64_t entries, int64_t base, int64_t columns,
                                 int64_t row_stride, int64_t column_stride, Out<T> out) {
        const EntriesBeforeRow<Index> before = {indptr, base};
        const int64_t row = last_start_at_most(before, rows, entry);
        const Segment segment = {before(row), before(row + 1)};
        if (!within(segment, entries) || entry < segment.begin || entry >= segment.end) {
            return Fault::bad_indptr;
        }
        const Index index = load(indices, entry);
        const int64_t column = subtract<int64_t>(index, base);
        if (!within(column, columns)) return Fault::bad_index;
        if (entry > segment.begin && load(indices, entry - 1) == index) return Fault::none;

        T value = load(data, entry);
        int64_t next = entry + 1;
        Accumulator<T> sum = widen(value);
        for (; next < segment.end && load(indices, next) == index; ++next) {
            sum = add(sum, widen(load(data, next)));
        }
        if (next > entry + 1) value = narrow<T>(sum);
        store(out, row * row_stride + column * column_stride, value);
        return Fault::none;
    }
};

}  // namespace nps
