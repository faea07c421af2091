// Building and using GroupedRows.
#pragma once

#include "kernels/cpu/spgemm/dense_row.h"

namespace nps::NPS_ISA {

template <class Sum>
constexpr bool can_group = std::is_arithmetic_v<Sum> && sizeof(Sum) <= 8;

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
    std::fill_n(grouped + position * lanes, bound_groups<Sum>(rows) * lanes, Sum(-0.0));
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
            grouped[last * lanes + column % lanes] = values[i] + Sum(0);
        }
        to.rows[first_row + row] = {begin, int32_t(last + 1 - begin), int32_t(least / lanes),
                                    int32_t(greatest / lanes)};
    }
}

// Adds the terms of A's entries [begin, end), with group g at position g - origin.
template <Marks marks, class Sum>
void add_groups(const RowBuffer& a, int64_t begin, int64_t end, const GroupedRows b,
                bool keep_zeros, int32_t origin, DenseRow<Sum>& dense) {
    constexpr int lanes = DenseRow<Sum>::lanes;
    Sum* const sums = dense.sums();
    uint8_t* const group_marks = dense.group_marks();
    uint8_t* const word_marks = dense.word_marks();
    for (int64_t entry = begin; entry < end; ++entry) {
        const GroupedRows::Row row = b.rows[a.columns[entry]];
        const Sum factor = a.values<Sum>()[entry];
        const int32_t* const groups = b.groups + row.begin;
        const Sum* const values = static_cast<const Sum*>(b.values) + row.begin * lanes;
        const auto add_row = [&](auto terms_of) __attribute__((always_inline)) {
            for (int64_t i = 0; i < row.count; ++i) {
                const uint64_t group = uint32_t(groups[i] - origin);
                for (int lane = 0; lane < lanes; lane += lanes_of<Sum>) {
                    Sum* const to = sums + group * lanes + lane;
                    const auto terms = terms_of(load_vector(values + i * lanes + lane));
                    store_vector(to, decltype(terms)(load_vector(to)) + terms);
                }
                dense.template mark<marks>(group_marks, word_marks, group);
            }
        };
        if constexpr (is_integer<Sum>) {
            add_row([=](auto lanes) { return uint64_t(factor) * Vector<uint64_t>(lanes); });
        } else if (!keep_zeros && std::isfinite(factor)) {
            add_row([=](auto lanes) { return factor * lanes; });
        } else {
            // An empty lane must stay -0.0, whose addition changes nothing.
            add_row([=](auto lanes) {
                using Bits = decltype(lanes < lanes);
                return Bits(lanes) == Bits(splat(Sum(-0.0))) ? lanes : factor * lanes + Sum(0);
            });
        }
    }
}

}  // namespace nps::NPS_ISA
