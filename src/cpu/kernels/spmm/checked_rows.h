// Checked reads of a thread's range of rows, and the samples that choose a loop for it.
#pragma once

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/spmm/dense_product.h"
#include "src/cpu/kernels/value_lanes.h"

NPS_ISA_BEGIN

// Short rows are handled in batches of this many entries, and each as if it had `short_row`.
constexpr int batch_entries = 1024;
constexpr int short_row = 8;

// A matrix's arrays with their types, read through the bounds checks.
template <class T, class Index>
struct CheckedRows {
    explicit CheckedRows(const Csr& matrix)
        : indptr(static_cast<const Index*>(matrix.indptr)),
          indices(static_cast<const Index*>(matrix.indices)),
          data(static_cast<const T*>(matrix.data)),
          columns(matrix.columns),
          entries(matrix.entries) {}

    NPS_DEVICE int64_t start(int64_t row) const {
        const int64_t start = load_once(indptr, row);
        if (!within(start, entries + 1)) raise_if(Fault::bad_indptr);
        return start;
    }

    NPS_DEVICE int64_t end(int64_t row, int64_t start) const {
        const int64_t end = load_once(indptr, row + 1);
        if (end < start || end > entries) raise_if(Fault::bad_indptr);
        return end;
    }

    NPS_DEVICE int64_t column(int64_t entry) const {
        const int64_t column = load_once(indices, entry);
        if (!within(column, columns)) raise_if(Fault::bad_index);
        return column;
    }

    NPS_DEVICE Accumulator<T> value(int64_t entry) const { return widen(data[entry]); }

    // After a mispredicted row end the processor's own prefetching falls behind.
    NPS_DEVICE void prefetch_after(int64_t entry) const {
        prefetch(indices, entry + 256);
        prefetch(data, entry + 256);
    }

    // Whether a loop over each row would spend its time on mispredicting where the row ends.
    bool short_and_uneven(int64_t begin, int64_t end) const {
        constexpr int sample = 32;
        if (end - begin < 16 * sample || start(end) - start(begin) > 6 * (end - begin))
            return false;
        const int64_t middle = begin + (end - begin) / 2;
        int changes = 0;
        for (int64_t row = middle; row < middle + sample; ++row)
            changes += start(row + 2) - start(row + 1) != start(row + 1) - start(row);
        return changes > sample / 3;
    }

    // Whether a vector with an element for each column is large, and the rows jump about in it.
    bool scattered(int64_t begin, int64_t end) const {
        constexpr int sample = 32, near = 4096;
        if (columns < cached_bytes / int64_t(sizeof(T))) return false;
        const int64_t first = start(begin), count = start(end) - first;
        if (count < 16 * sample) return false;
        // An entry of a banded matrix has a near one in the last few rows.
        const int64_t middle = first + count / 2;
        int lonely = 0;
        for (int64_t entry = middle; entry < middle + sample; ++entry) {
            bool has_neighbour = false;
            for (int back = 1; back <= sample; ++back)
                has_neighbour |= within(column(entry) - column(entry - back) + near / 2, near);
            lonely += !has_neighbour;
        }
        return lonely > sample / 3;
    }

    template <class Element>
    NPS_DEVICE void prefetch_column(const Element* vector, int64_t entry) const {
        if (entry + entries_ahead < entries) prefetch(vector, indices[entry + entries_ahead]);
    }

    const Index* indptr;
    const Index* indices;
    const T* data;
    int64_t columns;
    int64_t entries;
};

// Calls `body` with the matrix's CheckedRows and its value type. Only the common floating-point
// types gain from wider instructions; the rest go to `baseline`, and are compiled once.
template <class Body, class Baseline>
void with_rows(const Csr& matrix, Body body, Baseline baseline) {
    with_ring(matrix.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        if constexpr (vector_bytes > 16 && !has_lanes<T>) {
            baseline();
        } else {
            with_index(matrix.index,
                       [&](auto index) { body(CheckedRows<T, NPS_TYPE(index)>(matrix), value); });
        }
    });
}

// Fetches the first few cache lines of a row; the processor follows on from there.
template <class T>
NPS_DEVICE void prefetch_row(const T* array, uint64_t first, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += 64) prefetch(array, first + at / sizeof(T));
    prefetch(array, first + (bytes - 1) / sizeof(T));
}

NPS_ISA_END
