// Gathers rows of B into GroupedRows, and adds their terms to a dense row a vector at a time.
#pragma once

#include "src/cpu/kernels/spgemm/dense_row.h"
#include "src/cpu/kernels/value_lanes.h"
#include "src/cpu/thread_pool.h"

NPS_ISA_BEGIN

template <class Sum>
constexpr bool can_group = has_lanes<Sum> || is_integer<Sum>;

// A repeated column starts a new group too, which keeps its terms apart and in order.
template <class Sum>
NPS_DEVICE bool starts_group(int32_t previous, int32_t column) {
    return (column <= previous) | ((column ^ previous) >= DenseRow<Sum>::lanes);
}

template <class Sum>
int64_t bound_groups(const RowBuffer& rows) {
    const int32_t* const columns = rows.columns;
    const int64_t size = rows.size;
    int64_t count = size > 0;
    for (int64_t i = 1; i < size; ++i) count += starts_group<Sum>(columns[i - 1], columns[i]);
    return smaller(count + rows.rows(), size);
}

template <class Sum>
void group_rows(const RowBuffer& rows, int64_t first_row, int64_t position, GroupedRows to) {
    constexpr uint32_t lanes = DenseRow<Sum>::lanes;
    const int32_t* const columns = rows.columns;
    const Sum* const values = rows.values<Sum>();
    Sum* const grouped = static_cast<Sum*>(to.values);
    std::fill_n(grouped + position * lanes, bound_groups<Sum>(rows) * lanes, negative_zero<Sum>());
    int64_t last = position - 1;
    for (int64_t row = 0; row < rows.rows(); ++row) {
        const int64_t begin = last + 1;
        int32_t previous = INT32_MAX;
        uint32_t least = INT32_MAX;
        uint32_t greatest = 0;
        for (int64_t i = rows.offsets[row], end = rows.offsets[row + 1]; i < end; ++i) {
            const uint32_t column = columns[i];
            last += starts_group<Sum>(previous, column);
            previous = column;
            least = smaller(least, column);
            greatest = larger(greatest, column);
            to.groups[last] = column / lanes;
            grouped[last * lanes + column % lanes] = add(values[i], zero<Sum>());
        }
        to.rows[first_row + row] = {begin, int32_t(last + 1 - begin), int32_t(least / lanes),
                                    int32_t(greatest / lanes)};
    }
}

template <class Sum>
NPS_DEVICE bool is_finite(Sum value) {
    if constexpr (is_complex<Sum>) {
        return std::isfinite(value.real) && std::isfinite(value.imag);
    } else {
        return std::isfinite(value);
    }
}

// Adds the terms of A's entries [begin, end), with column j at position j - origin.
template <Marks marks, class Sum>
void add_groups(const RowBuffer& a, int64_t begin, int64_t end, const GroupedRows b,
                bool keep_zeros, int32_t origin, DenseRow<Sum>& dense) {
    constexpr int lanes = DenseRow<Sum>::lanes;
    using Part = PartOf<Sum>;
    constexpr int parts = group_bytes / sizeof(Part);
    const auto view = dense.view_from(origin);
    const int32_t* const a_columns = a.columns;
    const Sum* const a_values = a.values<Sum>();
    for (int64_t entry = begin; entry < end; ++entry) {
        const GroupedRows::Row& row = b.rows[a_columns[entry]];
        if (row.count > 4096) check_interrupt();
        const Sum factor = a_values[entry];
        const auto add_row = [&](auto terms_of) __attribute__((always_inline)) {
            const Part* values = static_cast<const Part*>(b.values) + row.begin * parts;
            const int32_t* next = b.groups + row.begin;
            for (const int32_t* const last = next + row.count; next != last; values += parts) {
                const uint64_t group = uint32_t(*next++);
                for (int part = 0; part < parts; part += lanes_of<Part>) {
                    Part* const to = reinterpret_cast<Part*>(view.sums + group * lanes) + part;
                    const auto terms = terms_of(load_vector(values + part));
                    store_vector(to, decltype(terms)(load_vector(to)) + terms);
                }
                view.template mark<marks>(group);
            }
        };
        if constexpr (is_integer<Sum>) {
            add_row([=](auto lanes) { return uint64_t(factor) * Vector<uint64_t>(lanes); });
        } else if (!keep_zeros && is_finite(factor)) {
            add_row([=](auto lanes) { return multiply_lanes(factor, lanes); });
        } else {
            // An empty lane must stay -0.0, whose addition changes nothing.
            add_row([=](auto lanes) {
                using Bits = decltype(lanes < lanes);
                const auto terms = multiply_lanes(factor, lanes) + Part(0);
                return Bits(lanes) == Bits(splat(Part(-0.0))) ? lanes : terms;
            });
        }
    }
}

NPS_ISA_END
