// A row is reduced in pieces counted from its own start, so that its result depends neither on
// where it lies nor on how the work is shared. One launch reduces every piece but the first. The
// next takes the rows by tiles.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps {

enum class Fold : int32_t { sum, greatest, least };

// `skips_nan` tells fmax and fmin from maximum and minimum.
template <Fold How, class T>
NPS_DEVICE T fold_pair(T a, T b, bool skips_nan) {
    if constexpr (How == Fold::sum) {
        return add(a, b);
    } else {
        if (is_nan(a) || is_nan(b)) {
            return is_nan(a) != is_nan(b) && is_nan(a) == skips_nan ? b : a;
        }
        return (How == Fold::greatest ? less(a, b) : less(b, a)) ? b : a;
    }
}

inline constexpr int64_t sum_lanes = 8;
inline constexpr int64_t longest_lane_sum = 128;

// NumPy's order for 8 to 128 values: it rounds less than a running sum, and it vectorises.
template <class T>
NPS_DEVICE Accumulator<T> sum_in_lanes(In<T> data, int64_t p, int64_t end) {
    Accumulator<T> lane[sum_lanes];
    for (int64_t k = 0; k < sum_lanes; ++k) lane[k] = widen(load(data, p + k));
    for (p += sum_lanes; p + sum_lanes <= end; p += sum_lanes) {
        for (int64_t k = 0; k < sum_lanes; ++k) lane[k] = add(lane[k], widen(load(data, p + k)));
    }
    Accumulator<T> sum = add(add(add(lane[0], lane[1]), add(lane[2], lane[3])),
                             add(add(lane[4], lane[5]), add(lane[6], lane[7])));
    for (; p < end; ++p) sum = add(sum, widen(load(data, p)));
    return sum;
}

// For a range that is not empty.
template <Fold How, class T>
NPS_DEVICE Accumulator<T> fold_range(In<T> data, int64_t p, int64_t end, bool skips_nan) {
    Accumulator<T> result = widen(load(data, p++));
    if constexpr (How == Fold::sum && !is_integer<T> && !is_bool<T>) {
        while (end - p >= sum_lanes) {
            const int64_t stop = smaller(p + longest_lane_sum, end);
            result = add(result, sum_in_lanes<T>(data, p, stop));
            p = stop;
        }
        if (p == end) return result;
        Accumulator<T> rest = widen(load(data, p++));
        for (; p < end; ++p) rest = add(rest, widen(load(data, p)));
        return add(result, rest);
    } else {
        for (; p < end; ++p) result = fold_pair<How>(result, widen(load(data, p)), skips_nan);
        return result;
    }
}

template <class Index>
struct RowStart {
    In<Index> indptr;
    NPS_DEVICE int64_t operator()(int64_t row) const { return load(indptr, row); }
};

// Item i reduces the later piece, if any, that starts among entries [i * piece, (i + 1) * piece).
template <Fold How, class Index, class T>
struct FoldLaterPieces {
    static constexpr const char* name = "reduce_long_segments";

    NPS_DEVICE static Fault body(int64_t i, int64_t piece, In<Index> indptr, int64_t rows,
                                 In<T> data, int64_t entries, bool skips_nan,
                                 Out<Accumulator<T>> partial) {
        const int64_t from = i * piece;
        const Segment row =
            load_segment<Index>(indptr, last_start_at_most(RowStart<Index>{indptr}, rows, from));
        Accumulator<T> result = zero<Accumulator<T>>();
        if (within(row, entries) && row.begin < from) {
            const int64_t begin = from + row.begin % piece;
            const int64_t end = smaller(begin + piece, row.end);
            if (begin < end) result = fold_range<How, T>(data, begin, end, skips_nan);
        }
        store(partial, i, result);
        return Fault::none;
    }
};

template <Fold How, class Index, class T>
struct FoldRows {
    static constexpr const char* name = "reduce_segments";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, int64_t piece, In<Index> indptr,
                                 int64_t rows, In<T> data, int64_t entries, bool skips_nan,
                                 In<Accumulator<T>> partial, Out<T> out) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        if (!tile.next() || !tile.closes_row()) return tile.fault();
        int64_t begin = load(indptr, tile.row);
        if (!within(begin, tile.begin + 1)) return Fault::bad_indptr;
        do {
            const int64_t end = tile.end;
            Accumulator<T> result = zero<Accumulator<T>>();
            if (begin < end) {
                result = fold_range<How, T>(data, begin, smaller(begin + piece, end), skips_nan);
            }
            if (end - begin > piece) {
                const int64_t first = begin / piece + 1, later = (end - begin - 1) / piece;
                const Accumulator<T> rest =
                    fold_range<How, Accumulator<T>>(partial, first, first + later, skips_nan);
                result = fold_pair<How>(result, rest, skips_nan);
            }
            store(out, tile.row, narrow<T>(result));
            begin = end;
        } while (tile.next() && tile.closes_row());
        return tile.fault();
    }
};

}  // namespace nps
