// One row of the product by sorting its terms, for rows with few terms spread over many columns.
#pragma once

#include "src/cpu/kernels/sort_network.h"
#include "src/cpu/kernels/spgemm/multiplier.h"

NPS_ISA_BEGIN

constexpr int most_sorted_terms = 1024;

// The bits that hold every number up to `largest`.
NPS_DEVICE int bits_for(uint32_t largest) { return 32 - __builtin_clz(largest | 1); }

// A key holds a term's column, less `origin`, above its position. If both do not fit, the column's
// lowest bits are left out.
struct KeyLayout {
    int32_t origin;
    int position_bits;
    int dropped_bits;

    static NPS_DEVICE KeyLayout of(int32_t origin, int64_t span, int count) {
        const int position_bits = bits_for(count - 1);
        return {origin, position_bits, larger(bits_for(span - 1) + position_bits - 31, 0)};
    }

    NPS_DEVICE int32_t position(int32_t key) const { return key & ((1 << position_bits) - 1); }
};

// Completes a sort whose keys lacked some bits; a term is seldom far from its place.
inline void settle_keys(int32_t* keys, int count, const int32_t* columns, KeyLayout layout) {
    for (int i = 1; i < count; ++i) {
        const int32_t key = keys[i];
        const int32_t column = columns[layout.position(key)];
        int to = i;
        for (; to > 0 && columns[layout.position(keys[to - 1])] > column; --to)
            keys[to] = keys[to - 1];
        keys[to] = key;
    }
}

// `columns` is readable for a vector past `count`.
NPS_DEVICE void sort_terms(int32_t* keys, int count, const int32_t* columns, KeyLayout layout) {
    int i = 0;
    do {
        const auto offsets = Vector<uint32_t>(load_vector(columns + i)) - uint32_t(layout.origin);
        store_vector(keys + i, offsets >> layout.dropped_bits << layout.position_bits |
                                   Vector<uint32_t>(lane_numbers() + i));
    } while ((i += lanes_of<int32_t>) < count);
    sort_keys(keys, count);
    if (layout.dropped_bits > 0) settle_keys(keys, count, columns, layout);
}

// Adds up the sorted terms of each column, and returns the number of entries. Where repeats are
// common a mask restarts the sum, because a branch would be mispredicted.
template <bool repeats_are_common, class Sum>
NPS_DEVICE int merge_terms(const int32_t* keys, int count, KeyLayout layout, const int32_t* columns,
                           const Sum* values, int32_t* out_columns, Sum* out_values) {
    constexpr bool masked = repeats_are_common && is_real<Sum> && sizeof(Sum) <= 8;
    using Bits = std::conditional_t<sizeof(Sum) == 4, int32_t, int64_t>;
    int64_t last = -1;
    int32_t previous = -1;
    if constexpr (masked) {
        using Sums = Vector<Sum, 16 / sizeof(Sum)>;
        using Mask = Vector<Bits, 16 / sizeof(Sum)>;
        Sums sum{};
        for (int i = 0; i < count; ++i) {
            const uint32_t position = layout.position(keys[i]);
            const int32_t column = columns[position];
            const Bits is_new = column != previous;
            sum = Sums(Mask(sum) & Mask{is_new - 1}) + Sums{values[position]};
            last += is_new;
            out_columns[last] = previous = column;
            out_values[last] = sum[0];
        }
    } else {
        for (int i = 0; i < count; ++i) {
            const uint32_t position = layout.position(keys[i]);
            const int32_t column = columns[position];
            if (__builtin_expect(column == previous, 0)) {
                out_values[last] = add(out_values[last], values[position]);
            } else {
                out_columns[++last] = previous = column;
                out_values[last] = values[position];
            }
        }
    }
    return last + 1;
}

NPS_ISA_END
