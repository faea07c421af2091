// Solves a triangular system by substitution. A row's level is one more than the highest among the
// rows that it refers to, so the rows of one level can be solved at once, in one launch. An item is
// a row, a run of rows that one thread takes in turn, or a part of a long row.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::triangular {

// Whether an entry lies in the triangle, off the diagonal. No other is a term of its row.
NPS_DEVICE bool precedes(int64_t column, int64_t row, bool lower) {
    return lower ? column < row : column > row;
}

// Sums each row's diagonal entries, and notes whether it has a non-zero outside the triangle.
template <class Index, class T>
struct FindDiagonal {
    static constexpr const char* name = "triangle_diagonal";

    NPS_DEVICE static Fault body(int64_t row, In<Index> indptr, int64_t rows, In<Index> indices,
                                 In<T> data, int64_t entries, bool lower, Out<T> diagonal,
                                 Out<uint8_t> strays) {
        const Segment segment = load_segment<Index>(indptr, row);
        if (!within(segment, entries) || (row == 0 && segment.begin != 0)) return Fault::bad_indptr;
        T sum = zero<T>();
        uint8_t has_stray = 0;
        for (int64_t p = segment.begin; p < segment.end; ++p) {
            const int64_t column = load(indices, p);
            if (!within(column, rows)) return Fault::bad_index;
            if (column == row) {
                sum = add(sum, load(data, p));
            } else if (!precedes(column, row, lower) && !is_zero(load(data, p))) {
                has_stray = 1;
            }
        }
        store(diagonal, row, sum);
        store(strays, row, has_stray);
        return Fault::none;
    }
};

// Gives a level to each row whose terms all have one; -1 stands for none yet. An item walks `run`
// rows in the order of substitution, and sees at once what it has found itself.
template <class Index>
struct SweepLevels {
    static constexpr const char* name = "triangle_levels";

    NPS_DEVICE static Fault body(int64_t i, int64_t run, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, bool lower, In<Index> before,
                                 Out<Index> after) {
        const int64_t first = i * run, count = smaller(run, rows - first);
        Fault fault = Fault::none;
        for (int64_t k = 0; k < count; ++k) {
            const int64_t row = first + (lower ? k : count - 1 - k);
            Index level = load(before, row);
            if (level < 0) {
                level = 0;
                Segment segment = load_segment<Index>(indptr, row);
                if (!within(segment, entries)) {
                    fault = Fault::bad_indptr;
                    segment = {0, 0};
                }
                // From the diagonal outwards, since the nearest row tends to be the last one known.
                for (int64_t t = 0; t < segment.end - segment.begin && level >= 0; ++t) {
                    const int64_t at =
                        load(indices, lower ? segment.end - 1 - t : segment.begin + t);
                    if (!within(at, rows)) {
                        fault = Fault::bad_index;
                    } else if (precedes(at, row, lower)) {
                        const Index known =
                            within(at - first, count) ? load(after, at) : load(before, at);
                        level = known < 0 ? Index{-1} : larger(level, add<Index>(known, 1));
                    }
                }
            }
            store(after, row, level);
        }
        return fault;
    }
};

// The strict triangle, times one column of the row-major x.
template <class Index, class T>
struct Terms {
    In<Index> indptr;
    int64_t rows;
    In<Index> indices;
    In<T> data;
    int64_t entries;
    bool lower;
    int64_t width;

    // Subtracts every `step`-th term of a row from `rest`, starting with term `first`.
    template <class Pointer>
    NPS_DEVICE Fault subtract_from(T& rest, int64_t row, int64_t first, int64_t step, Pointer x,
                                   int64_t column) const {
        const Segment segment = load_segment<Index>(indptr, row);
        if (!within(segment, entries)) return Fault::bad_indptr;
        for (int64_t p = segment.begin + first; p < segment.end; p += step) {
            const int64_t at = load(indices, p);
            if (!within(at, rows)) return Fault::bad_index;
            if (precedes(at, row, lower)) {
                rest = subtract(rest, multiply(load(data, p), load(x, at * width + column)));
            }
        }
        return Fault::none;
    }
};

// An item solves `run` of the rows in `order`, for one column. Only a run reads what it has stored,
// so a single row may take x through the 910B's cache.
template <class Index, class T>
struct Substitute {
    static constexpr const char* name = "substitute";

    NPS_DEVICE static Fault body(int64_t i, int64_t run, In<Index> order, In<Index> indptr,
                                 int64_t rows, In<Index> indices, In<T> data, int64_t entries,
                                 bool lower, In<T> reciprocals, In<T> b, int64_t width, Out<T> x) {
        const Terms<Index, T> terms{indptr, rows, indices, data, entries, lower, width};
        const In<T> known = x;
        const int64_t first = i / width * run, column = i % width;
        for (int64_t k = first; k < first + run; ++k) {
            const int64_t row = load(order, k);
            if (!within(row, rows)) return Fault::bad_index;
            T rest = load(b, row * width + column);
            const Fault fault = run == 1 ? terms.subtract_from(rest, row, 0, 1, known, column)
                                         : terms.subtract_from(rest, row, 0, 1, x, column);
            if (fault != Fault::none) return fault;
            store(x, row * width + column, multiply(rest, load(reciprocals, row)));
        }
        return Fault::none;
    }
};

// Long rows take two launches: this many items share a row's terms, and one then adds their sums.
inline constexpr int64_t parts = 32;

template <class Index, class T>
struct SumParts {
    static constexpr const char* name = "substitute_parts";

    NPS_DEVICE static Fault body(int64_t i, In<Index> order, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<T> data, int64_t entries, bool lower,
                                 In<T> x, int64_t width, Out<T> sums) {
        const Terms<Index, T> terms{indptr, rows, indices, data, entries, lower, width};
        const int64_t row = load(order, i / parts / width), column = i / parts % width;
        if (!within(row, rows)) return Fault::bad_index;
        T rest = zero<T>();
        const Fault fault = terms.subtract_from(rest, row, i % parts, parts, x, column);
        store(sums, i, rest);
        return fault;
    }
};

template <class Index, class T>
struct JoinParts {
    static constexpr const char* name = "substitute_join";

    NPS_DEVICE static Fault body(int64_t i, In<Index> order, int64_t rows, In<T> sums,
                                 In<T> reciprocals, In<T> b, int64_t width, Out<T> x) {
        const int64_t row = load(order, i / width);
        if (!within(row, rows)) return Fault::bad_index;
        const int64_t at = row * width + i % width;
        T rest = load(b, at);
        for (int64_t part = 0; part < parts; ++part) rest = add(rest, load(sums, i * parts + part));
        store(x, at, multiply(rest, load(reciprocals, row)));
        return Fault::none;
    }
};

}  // namespace nps::triangular
