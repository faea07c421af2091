// Reductions, scans and products along the middle axis of a C-ordered (outer, length, inner) array.
// Each is a tree whose shape follows from the sizes alone, so no result depends on the core count.
// An item folds one part of the axis.
#pragma once

#include "kernels/common/dense/grid.h"
#include "kernels/common/dense/operation.h"

namespace nps::dense {

inline constexpr int64_t fan_in = 32;

// One level of the tree: part p combines the elements p * spacing + k * step, for k below fan_in.
template <class T>
struct Fold {
    static constexpr const char* name = "reduce";

    static NPS_DEVICE Fault body(int64_t i, Operation operation, In<T> source, int64_t length,
                                 int64_t inner, int64_t parts, int64_t spacing, int64_t step,
                                 Out<T> out) {
        const Position at = position_of(i, parts, inner);
        const int64_t origin = at.plane * length * inner + at.column;
        const int64_t first = at.row * spacing;
        const int64_t end = smaller(length, first + fan_in * step);
        T total = load(source, origin + first * inner);
        for (int64_t k = first + step; k < end; k += step) {
            total = combine(operation, total, load(source, origin + k * inner));
        }
        store(out, i, total);
        return Fault::none;
    }
};

// The running totals of one run of fan_in elements; `carries` has those of whole runs.
template <class T>
struct Accumulate {
    static constexpr const char* name = "accumulate";

    static NPS_DEVICE Fault body(int64_t i, Operation operation, In<T> source, int64_t length,
                                 int64_t inner, int64_t parts, In<T> carries, Out<T> out) {
        const Position at = position_of(i, parts, inner);
        const int64_t origin = at.plane * length * inner + at.column;
        const int64_t first = at.row * fan_in;
        T total = first == 0 ? zero<T>() : load(carries, i - inner);
        for (int64_t k = first; k < smaller(length, first + fan_in); ++k) {
            const T value = load(source, origin + k * inner);
            total = k == 0 ? value : combine(operation, total, value);
            store(out, origin + k * inner, total);
        }
        return Fault::none;
    }
};

// Plane p of `out` is the part of a @ b that comes from every `parts`-th term, starting at p.
template <class T>
struct Dot {
    static constexpr const char* name = "dot";

    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, int64_t length,
                                 int64_t parts, In<T> a, int64_t a_row, int64_t a_term, In<T> b,
                                 int64_t b_term, int64_t b_column, Out<Accumulator<T>> out) {
        const Position at = position_of(i, rows, columns);
        Accumulator<T> total = zero<Accumulator<T>>();
        for (int64_t k = at.plane; k < length; k += parts) {
            total = add(total, multiply(widen(load(a, at.row * a_row + k * a_term)),
                                        widen(load(b, k * b_term + at.column * b_column))));
        }
        store(out, i, total);
        return Fault::none;
    }
};

}  // namespace nps::dense
