// Lists the terms a[i, k] * b[k, j] of many rows in one flat loop. This is the only part of the
// product that depends on the operands' dtype and index type.
#pragma once

#include <algorithm>
#include <cmath>

#include "src/backend/error.h"
#include "src/cpu/kernels/spgemm/multiplier.h"
#include "src/cpu/kernels/value_lanes.h"

NPS_ISA_BEGIN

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

constexpr int batch_terms = 2048;

// A batch of terms in SciPy's order. None is -0.0, so no sum of them is.
template <class Sum>
struct Terms {
    static constexpr int most_entries = 512;
    static constexpr int padding = 64;

    alignas(64) int32_t columns[batch_terms + padding];
    alignas(64) Sum values[batch_terms + padding];
    int32_t starts[most_entries + 1];  // for each of A's entries in this batch, and one more
    int32_t size;
    int64_t first_entry;
    int64_t entry;  // the next of A's entries
    int64_t taken;  // how many of its terms were in earlier batches
};

template <int first>
struct EverySecond {
    static constexpr int of(int lane, int) { return first + 2 * lane; }
};

// A column that does not fit becomes 2**32 - 1.
template <int count, class Index>
NPS_DEVICE Vector<uint32_t, count> load_columns(const Index* from) {
    using Columns = Vector<uint32_t, count>;
    const auto* const halves = reinterpret_cast<const uint32_t*>(from);
    const Columns first = load_vector<count>(halves);
    if constexpr (sizeof(Index) == 4) {
        return first;
    } else {
        const Columns second = load_vector<count>(halves + count);
        return shuffle<EverySecond<0>>(first, second) |
               Columns(shuffle<EverySecond<1>>(first, second) != 0);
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
constexpr int terms_per_step = is_real<Sum> && has_lanes<Sum> ? 8 : 4;

constexpr int entries_ahead = 8;
constexpr int short_rows_ahead = 48;

// Notes where the next entries' rows of B begin and where their terms will, and returns how many.
// It stops at the first row that is invalid, does not fit, or ends after `last_position`.
template <class Index>
__attribute__((noinline)) int locate_rows(const ProductJob& job, const Index* selected, int most,
                                          int64_t last_position, int64_t* begins, int32_t* starts) {
    const auto* const indptr = static_cast<const Index*>(job.b.indptr);
    const int64_t rows = job.b.rows;
    int64_t size = starts[0];
    int64_t i = 0;
    for (; i < most; ++i) {
        if (i + short_rows_ahead < most) prefetch(indptr, selected[i + short_rows_ahead]);
        const int64_t row = load_once(selected, i);
        if (!within(row, rows)) break;
        const Segment segment{load_once(indptr, row), load_once(indptr, row + 1)};
        if (!within(segment, last_position)) break;
        if ((size += segment.end - segment.begin) > batch_terms) break;
        begins[i] = segment.begin;
        starts[i + 1] = size;
    }
    return i;
}

// Appends the whole rows of B that `locate_rows` admits, each fetched `ahead` rows before.
template <int ahead, int step, class Sum, class T, class Index>
__attribute__((noinline)) void list_whole_rows(const ProductJob& job, int64_t last,
                                               Terms<Sum>& terms) {
    constexpr int lanes = std::min(step, lanes_of<int32_t>);
    const auto* const a_data = static_cast<const T*>(job.a.data);
    const auto* const indices = static_cast<const Index*>(job.b.indices);
    const auto* const data = static_cast<const T*>(job.b.data);
    const int64_t first = terms.entry;
    int32_t* const starts = terms.starts + (first - terms.first_entry);
    int64_t begins[Terms<Sum>::most_entries + ahead];
    const int count = locate_rows(job, static_cast<const Index*>(job.a.indices) + first,
                                  last - first, job.b.entries - step, begins, starts);
    if (count == 0) return;
    std::fill_n(begins + count, ahead, 0);
    const auto fetch = [&](int64_t i) __attribute__((always_inline)) {
        const auto fetch_at = [&](int64_t position) __attribute__((always_inline)) {
            prefetch(indices, position);
            if constexpr (!std::is_same_v<T, One>) prefetch(data, position);
        };
        fetch_at(begins[i]);
        if constexpr (ahead != short_rows_ahead) fetch_at(begins[i] + step - 1);
    };
    for (int i = 1; i < std::min(ahead, count); ++i) fetch(i);

    // Columns read past a row's end are other rows', so they too must be in range.
    Vector<uint32_t, lanes> greatest{};
    int64_t size = starts[0];
    for (int64_t i = 0; i < count; ++i) {
        if constexpr (ahead > 0) fetch(i + ahead);
        const Sum factor = read_value<Sum>(a_data, first + i);
        const auto list_step = [&](int64_t from, int64_t to) __attribute__((always_inline)) {
            for (int k = 0; k < step; k += lanes) {
                const auto columns = load_columns<lanes>(indices + from + k);
                greatest = greater_lanes(greatest, columns);
                store_vector(terms.columns + to + k, columns);
            }
            scale_values<step>(factor, data, from, terms.values + to);
        };
        const int64_t next_size = starts[i + 1];
        int64_t from = begins[i];
        list_step(from, size);
        while ((size += step) < next_size) list_step(from += step, size);
        size = next_size;
    }
    if (reduce_lanes(greatest, [](auto a, auto b) { return greater_lanes(a, b); }) >= job.b.columns)
        raise_if(Fault::bad_index);
    terms.entry += count;
    terms.size = size;
}

template <class Index>
__attribute__((noinline)) void copy_columns(const Index* from, int count, int64_t columns,
                                            int32_t* __restrict to) {
    uint32_t greatest = 0;
    for (int i = 0; i < count; ++i) to[i] = from[i] >> 31 ? -1 : from[i];
    for (int i = 0; i < count; ++i) greatest = larger<uint32_t>(greatest, to[i]);
    if (count > 0 && greatest >= columns) raise_if(Fault::bad_index);
}

// Appends what fits of the next entry's terms, and returns whether that was all of them.
template <class Sum, class T, class Index>
bool list_part_of_row(const ProductJob& job, Terms<Sum>& terms) {
    const auto* const indptr = static_cast<const Index*>(job.b.indptr);
    const int64_t row = load_once(static_cast<const Index*>(job.a.indices), terms.entry);
    if (!within(row, job.b.rows)) raise_if(Fault::bad_index);
    const Segment segment{load_once(indptr, row), load_once(indptr, row + 1)};
    if (!within(segment, job.b.entries)) raise_if(Fault::bad_indptr);
    const int64_t first = segment.begin + terms.taken;
    if (first > segment.end) raise_if(Fault::changed);

    const int count = std::min<int64_t>(segment.end - first, batch_terms - terms.size);
    const Sum factor = read_value<Sum>(static_cast<const T*>(job.a.data), terms.entry);
    const auto* const indices = static_cast<const Index*>(job.b.indices) + first;
    const auto* const data = static_cast<const T*>(job.b.data);
    Sum* __restrict const values = terms.values + terms.size;
    copy_columns(indices, count, job.b.columns, terms.columns + terms.size);
    int i = 0;
    for (constexpr int step = terms_per_step<Sum>; i + step <= count; i += step)
        scale_values<step>(factor, data, first + i, values + i);
    for (; i < count; ++i) scale_values<1>(factor, data, first + i, values + i);

    terms.size += count;
    terms.taken += count;
    if (first + count < segment.end) return false;
    terms.taken = 0;
    terms.starts[++terms.entry - terms.first_entry] = terms.size;
    return true;
}

// Whether A's next entries select rows of B too far apart to be in a core's own cache.
template <class Index>
__attribute__((noinline)) bool rows_are_scattered(const ProductJob& job, int64_t entry) {
    constexpr int64_t cached_entries = 1 << 15;
    const auto* const rows = static_cast<const Index*>(job.a.indices) + entry;
    const double entries_per_row = double(job.b.entries) / (job.b.rows + 1);
    double distance = 0;
    for (int i = 1; i <= entries_ahead; ++i) distance += std::abs(double(rows[i]) - rows[i - 1]);
    return distance * entries_per_row > cached_entries * entries_ahead;
}

// Starts a batch after the terms already there, and lists until it is full or `last` is next.
template <class Sum, class T, class Index>
void list_terms(const ProductJob& job, int64_t last, Terms<Sum>& terms) {
    terms.first_entry = terms.entry;
    terms.starts[0] = terms.size;
    last = std::min(last, terms.entry + terms.most_entries);
    constexpr int step = terms_per_step<Sum>;
    auto list_rows = list_whole_rows<0, step, Sum, T, Index>;
    if (terms.entry + entries_ahead < job.a.entries && rows_are_scattered<Index>(job, terms.entry))
        list_rows = list_whole_rows<entries_ahead, step, Sum, T, Index>;
    if constexpr (std::is_same_v<T, double>) {
        if (job.b.entries < 3 * job.b.rows)
            list_rows = list_whole_rows<short_rows_ahead, 4, Sum, T, Index>;
    }
    do {
        if (terms.taken == 0 && job.b.entries >= step) list_rows(job, last, terms);
    } while (terms.entry < last && list_part_of_row<Sum, T, Index>(job, terms));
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
    auto rising = load_vector(columns + count - lanes - 1) < least;
    for (int i = 0; i < count - lanes; i += lanes) {
        const auto next = load_vector(columns + i);
        least = lesser_lanes(least, next);
        greatest = greater_lanes(greatest, next);
        rising &= next < load_vector(columns + i + 1);
    }
    return {reduce_lanes(least, [](auto a, auto b) { return lesser_lanes(a, b); }),
            reduce_lanes(greatest, [](auto a, auto b) { return greater_lanes(a, b); }),
            !any_lane(~rising)};
}

NPS_ISA_END
