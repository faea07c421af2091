// From sums to the result's values.
#pragma once

#include <cstring>

#include "src/cpu/kernels/spgemm/multiplier.h"

NPS_ISA_BEGIN

template <class T, class Sum>
void narrow_rows(RowBuffer& rows) {
    // A copy of each run tells the compiler that reads and writes do not overlap.
    constexpr int run = RowBuffer::padding;
    char* const bytes = rows.values<char>();
    for (int64_t at = 0, size = rows.size; at < size; at += run) {
        Sum sums[run];
        T values[run];
        std::memcpy(sums, bytes + at * sizeof(Sum), sizeof sums);
        for (int i = 0; i < run; ++i) {
            if constexpr (is_bool<T>) {
                values[i] = {sums[i] != 0};
            } else if constexpr (is_integer<T>) {
                values[i] = static_cast<T>(sums[i]);
            } else {
                values[i] = narrow<T>(sums[i]);
            }
        }
        std::memcpy(bytes + at * sizeof(T), values, sizeof values);
    }
}

template <class T>
void drop_zeros(RowBuffer& rows) {
    T* const values = rows.values<T>();
    int32_t* const columns = rows.columns;
    // As wide as a value, so that the search vectorises without repacking.
    std::conditional_t<sizeof(T) <= 4, int32_t, int64_t> zeros = 0;
    for (int64_t i = 0, size = rows.size; i < size; ++i) zeros |= is_zero(values[i]) ? -1 : 0;
    if (!zeros) return;
    int64_t kept = 0;
    int64_t i = 0;
    for (int64_t& offset : rows.offsets) {
        for (const int64_t end = offset; i < end; ++i) {
            const T value = values[i];
            columns[kept] = columns[i];
            values[kept] = value;
            kept += !is_zero(value);
        }
        offset = kept;
    }
    rows.size = kept;
}

enum class Zeros {
    kept,
    dropped,
    gone,  // no sum is zero, though one may become so when narrowed
};

template <class T, class Sum>
void finish_rows(RowBuffer& rows, Zeros zeros) {
    constexpr bool narrows = !std::is_same_v<T, Sum>;
    if constexpr (narrows) narrow_rows<T, Sum>(rows);
    if (zeros == Zeros::dropped || (zeros == Zeros::gone && narrows)) drop_zeros<T>(rows);
}

NPS_ISA_END
