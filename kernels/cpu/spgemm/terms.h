// Lists the terms a[i, k] * b[k, j] of many rows in one flat loop. This is the only part of the
// product that depends on the operands' dtype and index type.
#pragma once

#include <algorithm>

#include "kernels/cpu/spgemm/multiplier.h"
#include "kernels/cpu/value_lanes.h"
#include "src/backend/error.h"

namespace nps::NPS_ISA {

// Stands for the dtype of a pattern.
struct One {};

template <class Sum, class T>
NPS_DEVICE Sum read_value(const T* data, int64_t i) {
    if constexpr (std::is_same_v<T, One>) {
        return 1;
    } else if constexpr (is_bool<T>) {
        return data[i].bits != 0;
    } else {
        return widen(data[i]);
    }
}

template <class Sum, class T>
void read_values(const Csr& matrix, int64_t first, int64_t count, Sum* __restrict to) {
    const T* const data = static_cast<const T*>(matrix.data);
    for (int64_t i = 0; i < count; ++i) to[i] = read_value<Sum>(data, first + i);
}

// A batch of terms in SciPy's order. None is -0.0, so no sum of them is.
template <class Sum>
struct Terms {
    static constexpr int capacity = 2048;
    static constexpr int most_entries = 512;
    static constexpr int padding = 64;

    alignas(64) int32_t columns[capacity + padding];
    alignas(64) Sum values[capacity + padding];
    int32_t starts[most_entries + 1];  // for each of A's entries in this batch, and one more
    int32_t size;
    int64_t entry;  // the next of A's entries
    int64_t taken;  // how many of its terms were in earlier batches
};

// A column that does not fit int32 becomes negative.
template <int count, class Index>
NPS_DEVICE void copy_columns(const Index* from, int32_t* to) {
    if constexpr (sizeof(Index) == 4) {
        __builtin_memcpy(to, from, count * 4);
    } else if constexpr (count % lanes_of<int32_t> != 0) {
        for (int i = 0; i < count; ++i) to[i] = uint64_t(from[i]) >> 32 ? -1 : int32_t(from[i]);
    } else {
        struct LowHalves {
            static constexpr int of(int lane, int) { return 2 * lane; }
        };
        struct HighHalves {
            static constexpr int of(int lane, int) { return 2 * lane + 1; }
        };
        for (int i = 0; i < count; i += lanes_of<int32_t>) {
            const auto first = Vector<int32_t>(load_vector(from + i));
            const auto second = Vector<int32_t>(load_vector(from + i + lanes_of<Index>));
            store_vector(to + i, shuffle<LowHalves>(first, second) |
                                     (shuffle<HighHalves>(first, second) != 0));
        }
    }
}

template <int count, class Sum, class T>
NPS_DEVICE void scale_values(Sum factor, const T* data, int64_t first, Sum* to) {
    if constexpr (count > 1 && has_lanes<T>) {
        using Real = PartOf<Sum>;
        const auto* const parts = reinterpret_cast<const PartOf<T>*>(data + first);
        for (int i = 0; i < count * parts_in<T>; i += lanes_of<Real>) {
            store_vector(reinterpret_cast<Real*>(to) + i,
                         multiply_lanes(factor, load_widened<lanes_of<Real>>(parts + i)) + Real(0));
        }
    } else {
        Sum values[count];
        for (int i = 0; i < count; ++i) values[i] = read_value<Sum>(data, first + i);
        for (int i = 0; i < count; ++i) to[i] = add(multiply(factor, values[i]), zero<Sum>());
    }
}

// How many terms a step copies, needed or not: most short rows then take no unpredictable branch.
template <class Sum>
constexpr int terms_per_step = std::is_same_v<Sum, long double> || sizeof(Sum) > 16 ? 1
                               : is_real<Sum>                                       ? 8
                                                                                    : 4;

// B's rows are fetched ahead once it is too large for a core's own cache.
constexpr int64_t most_cached_entries = 1 << 16;

// Appends terms, with unchecked columns, until the batch is full or A's entry `last` is next.
template <class Sum, class T, class Index>
void list_terms(const ProductJob& job, int64_t last, Terms<Sum>& terms) {
    constexpr int step = terms_per_step<Sum>;
    constexpr int ahead = 8;
    const auto* const a_indices = static_cast<const Index*>(job.a.indices);
    const auto* const a_data = static_cast<const T*>(job.a.data);
    const auto* const indptr = static_cast<const Index*>(job.b.indptr);
    const auto* const indices = static_cast<const Index*>(job.b.indices);
    const auto* const data = static_cast<const T*>(job.b.data);
    const int64_t rows = job.b.rows;
    const int64_t entries = job.b.entries;
    const int64_t fetch_until = entries > most_cached_entries ? job.a.entries - 2 * ahead : 0;

    int64_t entry = terms.entry;
    int64_t taken = terms.taken;
    int64_t size = terms.size;
    int32_t* start = terms.starts;
    *start = size;
    last = std::min(last, entry + terms.most_entries);
    for (; entry < last; ++entry) {
        if (entry < fetch_until) {
            prefetch(indptr, a_indices[entry + 2 * ahead]);
            if (const int64_t row = load_once(a_indices, entry + ahead); within(row, rows)) {
                prefetch(indices, indptr[row]);
                prefetch(indices, indptr[row] + int64_t{step - 1});
                if constexpr (!std::is_same_v<T, One>) {
                    prefetch(data, indptr[row]);
                    prefetch(data, indptr[row] + int64_t{step - 1});
                }
            }
        }
        const int64_t row = load_once(a_indices, entry);
        if (!within(row, rows)) raise_if(Fault::bad_index);
        const Segment segment{load_once(indptr, row), load_once(indptr, row + 1)};
        if (!within(segment, entries)) raise_if(Fault::bad_indptr);
        const Sum factor = read_value<Sum>(a_data, entry);
        int32_t* const columns = terms.columns + size;
        Sum* const values = terms.values + size;

        const int64_t first = segment.begin + taken;
        const int64_t left = segment.end - first;
        const int64_t room = terms.capacity - size;
        const bool fits = within(left, room + 1);
        if (!fits && left < 0) raise_if(Fault::changed);
        const int64_t count = fits ? left : room;
        int64_t i = 0;
        if (__builtin_expect(first + count + step <= entries, 1)) {
            do {
                copy_columns<step>(indices + first + i, columns + i);
                scale_values<step>(factor, data, first + i, values + i);
            } while ((i += step) < count);
        } else {
#pragma GCC unroll 1
            for (; i < count; ++i) {
                copy_columns<1>(indices + first + i, columns + i);
                scale_values<1>(factor, data, first + i, values + i);
                asm("");  // not worth vectorising: only B's last few entries come here
            }
        }
        size += count;
        if (__builtin_expect(!fits, 0)) {
            taken += count;
            break;
        }
        taken = 0;
        *++start = size;
    }
    terms.entry = entry;
    terms.taken = taken;
    terms.size = size;
}

struct ColumnRange {
    int32_t least = INT32_MAX;
    int32_t greatest = -1;
    bool increasing = false;

    int64_t span() const { return int64_t{greatest} - least + 1; }
};

// `count` is more than a vector's lanes.
inline ColumnRange range_of(const int32_t* columns, int count) {
    constexpr int lanes = lanes_of<int32_t>;
    auto least = load_vector(columns + count - lanes);
    auto greatest = least;
    auto disorder = load_vector(columns + count - lanes - 1) >= least;
    for (int i = 0; i < count - lanes; i += lanes) {
        const auto next = load_vector(columns + i);
        least = lesser_lanes(least, next);
        greatest = greater_lanes(greatest, next);
        disorder |= next >= load_vector(columns + i + 1);
    }
    return {reduce_lanes(least, [](auto a, auto b) { return lesser_lanes(a, b); }),
            reduce_lanes(greatest, [](auto a, auto b) { return greater_lanes(a, b); }),
            !any_lane(disorder)};
}

inline void check_columns(const int32_t* columns, int count, int64_t width) {
    uint32_t greatest = 0;
    for (int i = 0; i < count; ++i) greatest = larger<uint32_t>(greatest, columns[i]);
    if (count > 0 && greatest >= width) raise_if(Fault::bad_index);
}

}  // namespace nps::NPS_ISA
