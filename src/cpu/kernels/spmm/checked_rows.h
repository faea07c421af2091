// Checked reads of a thread's range of rows, and the samples that choose a loop for it.
#pragma once

#include <functional>

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/spmm/dense_product.h"
#include "src/cpu/kernels/value_lanes.h"

NPS_ISA_BEGIN

// Short rows are handled in batches of this many entries.
constexpr int batch_entries = 1024;

constexpr bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

// Out of line, since an unrolled loop has many checks.
[[noreturn]] inline __attribute__((noinline, cold)) void refuse(Fault fault) {
    raise_if(fault);
    __builtin_unreachable();
}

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
        if (!within(start, entries + 1)) refuse(Fault::bad_indptr);
        return start;
    }

    NPS_DEVICE int64_t end(int64_t row, int64_t start) const {
        const int64_t end = load_once(indptr, row + 1);
        if (end < start || end > entries) refuse(Fault::bad_indptr);
        return end;
    }

    NPS_DEVICE int64_t checked(int64_t column) const {
        if (!within(column, columns)) refuse(Fault::bad_index);
        return column;
    }

    NPS_DEVICE int64_t column(int64_t entry) const { return checked(load_once(indices, entry)); }

    // Those from `entry` on, two to a load if they fit: loads are what limits a product.
    NPS_DEVICE std::array<int64_t, 4> four_columns(int64_t entry) const {
        if constexpr (sizeof(Index) == 4 && little_endian) {
            typedef int64_t Pair __attribute__((aligned(4), may_alias));
            const volatile Pair* const pairs = reinterpret_cast<const Pair*>(indices + entry);
            const int64_t low = pairs[0], high = pairs[1];
            return {checked(int32_t(low)), checked(low >> 32), checked(int32_t(high)),
                    checked(high >> 32)};
        } else {
            return {column(entry), column(entry + 1), column(entry + 2), column(entry + 3)};
        }
    }

    NPS_DEVICE Accumulator<T> value(int64_t entry) const { return widen(data[entry]); }

    // After a mispredicted row end the processor's own prefetching falls behind.
    NPS_DEVICE void prefetch_after(int64_t entry) const {
        prefetch(indices, entry + 256);
        prefetch(data, entry + 256);
    }

    int64_t mean_length(int64_t begin, int64_t end) const {
        return (start(end) - start(begin)) / (end - begin);
    }

    // The percentage of rows whose length is not the last one's, so that a loop over the row would
    // mispredict its end.
    int uneven_percent(int64_t begin, int64_t end) const {
        constexpr int sample = 50;
        if (end - begin < 4 * sample) return 0;
        const Index* const middle = indptr + begin + (end - begin) / 2;
        int changes = 0;
        for (int i = 0; i < sample; ++i)
            changes += subtract(middle[i + 2], middle[i + 1]) != subtract(middle[i + 1], middle[i]);
        return changes * 100 / sample;
    }

    // Whether most entries follow on from the last one's column, as in a mesh. The processor then
    // fetches the rows of a dense operand ahead by itself.
    bool runs_on(int64_t begin, int64_t end) const {
        constexpr int sample = 128;
        const int64_t first = start(begin), count = start(end) - first;
        if (count < 4 * sample) return false;
        const Index* const middle = indices + first + count / 2;
        int following = 0;
        for (int i = 0; i < sample; ++i) following += subtract(middle[i + 1], middle[i]) == 1;
        return following > sample * 9 / 16;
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

template <class V>
using LaneOf = std::decay_t<decltype(V{}[0])>;

// sums + a * b, rounded once where the instruction set can.
template <class V>
NPS_DEVICE V multiply_add(V a, V b, V sums) {
#ifdef NPS_AVX2
    constexpr bool is_single = std::is_same_v<LaneOf<V>, float>;
    if constexpr (sizeof a == 32 && is_single) return _mm256_fmadd_ps(a, b, sums);
    if constexpr (sizeof a == 32 && !is_single) return _mm256_fmadd_pd(a, b, sums);
#endif
#ifdef NPS_AVX512
    if constexpr (sizeof a == 64 && is_single) return _mm512_fmadd_ps(a, b, sums);
    if constexpr (sizeof a == 64 && !is_single) return _mm512_fmadd_pd(a, b, sums);
#endif
    return sums + a * b;
}

// Keeps the compiler from splitting an address into parts, which it then adds up for each load.
template <class T>
NPS_DEVICE T* whole(T* address) {
    asm("" : "+r"(address));
    return address;
}

// Halving the vector at each step is quicker than swapping its halves.
template <class V>
NPS_DEVICE auto add_lanes(V vector) {
    if constexpr (sizeof vector == 32) {
        Vector<LaneOf<V>, LaneSequence<V>::size() / 2> halves[2];
        __builtin_memcpy(halves, &vector, sizeof vector);
        return reduce_lanes(halves[0] + halves[1], std::plus());
    } else {
        return reduce_lanes(vector, std::plus());
    }
}

// Fetches up to eight cache lines of a row of `count` elements, which take at most `most_bytes`. If
// they straddle one more, the processor gets that, since it fetches lines in pairs.
template <int most_bytes, class T>
NPS_DEVICE void prefetch_row(const T* array, uint64_t first, int64_t count) {
    constexpr int line = 64 / sizeof(T);
    prefetch(array, first);
    if constexpr (most_bytes > 128) {
        prefetch(array, first + line);
        prefetch(array, first + count - 1 - line);
    }
    if constexpr (most_bytes > 256) {
        for (int k = 2; k < 4; ++k) {
            prefetch(array, first + k * line);
            prefetch(array, first + count - 1 - k * line);
        }
    }
    prefetch(array, first + count - 1);
}

NPS_ISA_END
