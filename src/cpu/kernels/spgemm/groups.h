// Gathers rows of B into GroupedRows, and adds their terms to a dense row a vector at a time.
#pragma once

#include <algorithm>
#include <functional>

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
        bool fits_32_bits = true;
        for (int64_t i = rows.offsets[row], end = rows.offsets[row + 1]; i < end; ++i) {
            const uint32_t column = columns[i];
            last += starts_group<Sum>(previous, column);
            previous = column;
            least = smaller(least, column);
            greatest = larger(greatest, column);
            to.groups[last] = column / lanes;
            grouped[last * lanes + column % lanes] = add(values[i], zero<Sum>());
            if constexpr (is_integer<Sum>) fits_32_bits &= values[i] == int32_t(values[i]);
        }
        const int32_t count = last + 1 - begin;
        const int32_t* const groups = to.groups + begin;
        // A group that a row holds twice would get its terms out of order from joined rows.
        const bool is_like_previous =
            row > 0 && to.rows[first_row + row - 1].count == count &&
            std::equal(groups, groups + count, groups - count) &&
            std::adjacent_find(groups, groups + count, std::greater_equal()) == groups + count;
        to.rows[first_row + row] = {
            begin,        count,           int32_t(least / lanes), int32_t(greatest / lanes),
            fits_32_bits, is_like_previous};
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

// Adds the terms of A's entries [begin, end).
template <Marks marks, class Sum>
void add_groups(const RowBuffer& a, int64_t begin, int64_t end, const GroupedRows b,
                bool keep_zeros, const DenseView<Sum> view) {
    constexpr int lanes = DenseRow<Sum>::lanes;
    using Part = PartOf<Sum>;
    constexpr int parts = group_bytes / sizeof(Part);
    const int32_t* const a_columns = a.columns;
    const Sum* const a_values = a.values<Sum>();
    for (int64_t entry = begin; entry < end; ++entry) {
        const GroupedRows::Row& row = b.rows[a_columns[entry]];
        if (row.count > 4096) check_interrupt();
        const Sum factor = a_values[entry];
        const int64_t pitch = int64_t{row.count} * parts;
        const auto for_groups = [&](auto with_terms) __attribute__((always_inline)) {
            const Part* values = static_cast<const Part*>(b.values) + row.begin * parts;
            const int32_t* next = b.groups + row.begin;
            // A step ahead, for the reason that `for_each_position` gives. B's rows follow its
            // groups.
            uint64_t coming = uint32_t(*next);
            for (const int32_t* const last = next + row.count; next != last; values += parts) {
                const uint64_t group = std::exchange(coming, uint32_t(*++next));
                for (int part = 0; part < parts; part += lanes_of<Part>) {
                    Part* const to = reinterpret_cast<Part*>(view.sums + group * lanes) + part;
                    store_vector(to, with_terms(load_vector(to), values + part));
                }
                view.template mark<marks>(group);
            }
        };
        const auto add_row = [&](auto terms_of) __attribute__((always_inline)) {
            for_groups([&](auto sums, const Part* values) __attribute__((always_inline)) {
                const auto terms = terms_of(load_vector(values));
                return decltype(terms)(sums) + terms;
            });
        };
        const auto joins = [&](int later) __attribute__((always_inline)) {
            return entry + later < end && a_columns[entry + later] == a_columns[entry] + later &&
                   (&row)[later].is_like_previous && is_finite(a_values[entry + later]);
        };
        if constexpr (is_integer<Sum>) {
#ifdef NPS_AVX2
            // There is no instruction that multiplies whole lanes of 64 bits.
            if (row.fits_32_bits && factor == int32_t(factor)) {
                add_row([factors = splat(factor)](auto lanes) {
                    return Vector<uint64_t>(_mm256_mul_epi32(__m256i(factors), __m256i(lanes)));
                });
                continue;
            }
#endif
            add_row([=](auto lanes) { return uint64_t(factor) * Vector<uint64_t>(lanes); });
        } else if (!keep_zeros && is_finite(factor)) {
            // Successive rows with the same groups, as of one node's unknowns, go in one pass.
            const auto add_rows = [&](auto rows) __attribute__((always_inline)) {
                Sum factors[rows()];
                for (int k = 0; k < rows(); ++k) factors[k] = a_values[entry + k];
                for_groups([&](auto sums, const Part* values) __attribute__((always_inline)) {
                    for (int k = 0; k < rows(); ++k)
                        sums += multiply_lanes(factors[k], load_vector(values + k * pitch));
                    return sums;
                });
                entry += rows() - 1;
            };
            if (!joins(1)) {
                add_rows(std::integral_constant<int, 1>());
            } else if (!joins(2)) {
                add_rows(std::integral_constant<int, 2>());
            } else {
                add_rows(std::integral_constant<int, 3>());
            }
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
