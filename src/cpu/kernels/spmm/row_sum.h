// The order in which float32 and float64 products with a vector add a row's terms: term k goes to
// sum k % 4, and the sums are then added in pairs. Every loop keeps to it, so that the choice of
// one never changes a bit.
#pragma once

#include "src/cpu/kernels/spmm/checked_rows.h"

NPS_ISA_BEGIN

// x is gathered into vectors of 16 bytes, since filling wider ones takes more steps than they save.
template <class T>
constexpr int gathered = 16 / sizeof(T);

// Calls take(i, terms) for the vectors of terms k to k + 3. `row` has `data`, `column` and
// `four_columns`, as CheckedRows.
template <class T, class Row, class Take>
NPS_DEVICE void with_four_terms(const Row& row, const T* x, int64_t k, Take take) {
    const auto [a, b, c, d] = row.four_columns(k);
    if constexpr (gathered<T> == 2) {
        take(0, load_vector<2>(row.data + k) * Vector<T, 2>{x[a], x[b]});
        take(1, load_vector<2>(row.data + k + 2) * Vector<T, 2>{x[c], x[d]});
    } else {
        take(0, load_vector<4>(row.data + k) * Vector<T, 4>{x[a], x[b], x[c], x[d]});
    }
}

// Entries [k, last). `row` is asked to `prefetch_after` every eighth.
template <class T, class Row>
NPS_DEVICE T row_sum(const Row& row, const T* x, int64_t k, int64_t last) {
    constexpr int lanes = gathered<T>, vectors = 4 / lanes;
    using V = Vector<T, lanes>;
    V sums[vectors] = {};
    const auto add_four = [&](int64_t at) __attribute__((always_inline)) {
        with_four_terms(row, x, at, [&](int i, V terms) { sums[i] += terms; });
    };
    const auto term = [&](int64_t at) __attribute__((always_inline)) {
        return at < last ? row.data[at] * x[row.column(at)] : T(0);
    };
    for (row.prefetch_after(k); k + 8 <= last; row.prefetch_after(k += 8)) {
        add_four(k);
        add_four(k + 4);
    }
    if (k + 4 <= last) {
        add_four(k);
        k += 4;
    }
    if constexpr (lanes == 4) {
        if (k < last) sums[0] += V{term(k), term(k + 1), term(k + 2)};
        return add_lanes(sums[0]);
    } else {
        if (k + 2 <= last) {
            sums[0] += load_vector<2>(row.data + k) * V{x[row.column(k)], x[row.column(k + 1)]};
            if (k + 2 < last) sums[1] += V{term(k + 2)};
        } else if (k < last) {
            sums[0] += V{term(k)};
        }
        return add_lanes(sums[0] + sums[1]);
    }
}

NPS_ISA_END
