// What top-k, softmax and the moments do between sorts and reductions of rows. An item is a tile of
// the entries, one entry or one row.
#pragma once

#include "kernels/common/dense/math/exponential.h"
#include "kernels/common/fused/moments.h"
#include "kernels/common/fused/order_keys.h"
#include "kernels/common/structure/tile.h"

namespace nps {

template <class Index, class Word>
struct KeyEntries {
    static constexpr const char* name = "topk_keys";

    NPS_DEVICE static Fault body(int64_t p, In<Word> data, Encoding encoding, bool has_threshold,
                                 uint64_t threshold, Out<Index> keys, Out<Index> positions) {
        const OrderKeys<Word> order(encoding, has_threshold, threshold);
        store(keys, p, static_cast<Index>(order.of(load(data, p))));
        store(positions, p, static_cast<Index>(p));
        return Fault::none;
    }
};

// Marks the entries that come no later than their row's k-th, once keys and positions are sorted.
template <class Index, class Word>
struct MarkLargest {
    static constexpr const char* name = "topk_mark";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Word> data, int64_t entries, Encoding encoding,
                                 bool has_threshold, uint64_t threshold, int64_t k, In<Index> keys,
                                 In<Index> positions, Out<uint8_t> kept) {
        const OrderKeys<Word> order(encoding, has_threshold, threshold);
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        while (tile.next()) {
            const Segment row = load_segment<Index>(indptr, tile.row);
            if (!within(row, entries)) return Fault::bad_indptr;
            if (row.begin == row.end) continue;
            const int64_t last = row.begin + smaller(k, row.end - row.begin) - 1;
            const int64_t last_key = load(keys, last), last_position = load(positions, last);
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                const KeyOf<Word> key = order.of(load(data, p));
                const bool is_early = key < last_key || (key == last_key && p <= last_position);
                store(kept, p, static_cast<uint8_t>(is_early && order.is_above_threshold(key)));
            }
        }
        return tile.fault();
    }
};

// Of an entry's value v, its weight w and its row's number r.
enum class Formula : int32_t {
    exponential,  // exp(v - r)
    quotient,     // v / r
    difference,   // v - r
    weighted,     // w * (v - r)
    product,      // w * v
};

template <class Index, class T>
struct ApplyFormula {
    static constexpr const char* name = "row_formula";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 Formula formula, In<T> values, In<T> weights, int64_t entries,
                                 In<T> of_rows, Out<T> out) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        while (tile.next()) {
            const T r = formula == Formula::product ? zero<T>() : load(of_rows, tile.row);
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                T v = formula == Formula::quotient ? load(values, p) / r : load(values, p) - r;
                if (formula == Formula::exponential) v = math::exponential(v);
                if (formula >= Formula::weighted) v = v * load(weights, p);
                store(out, p, v);
            }
        }
        return tile.fault();
    }
};

// The variance is NaN where its subtraction would lose over two bits, or anything is not finite.
template <class T>
struct MomentsFromSums {
    static constexpr const char* name = "moments_from_sums";

    NPS_DEVICE static Fault body(int64_t i, In<T> sums, In<T> squares, int64_t length,
                                 int64_t divisor, Out<T> means, Out<T> variances) {
        const T sum = load(sums, i), all = load(squares, i), mean = divided_by(sum, length);
        const T spread = all - mean * sum;
        const bool is_accurate = !is_nan(spread - spread) && !less(as_real<T>(4) * spread, all);
        store(means, i, mean);
        store(variances, i, is_accurate ? divided_by(spread, divisor) : ieee::nan<T>());
        return Fault::none;
    }
};

// For the lines whose `first_variances` are NaN. Without `begins`, `ends` has their counts.
template <class Index, class T>
struct CorrectMoments {
    static constexpr const char* name = "moments";

    NPS_DEVICE static Fault body(int64_t row, In<Index> begins, In<Index> ends, int64_t length,
                                 int64_t divisor, In<T> guesses, In<T> first_variances,
                                 In<T> drifts, In<T> squares, Out<T> means, Out<T> variances) {
        if (!is_nan(load(first_variances, row))) return Fault::none;
        const int64_t stored =
            subtract<int64_t>(load(ends, row), begins != nullptr ? load(begins, row) : 0);
        const Moments<T> found =
            corrected_moments(load(guesses, row), load(drifts, row), load(squares, row),
                              larger<int64_t>(stored, 0), length, divisor);
        store(means, row, found.mean);
        store(variances, row, found.variance);
        return Fault::none;
    }
};

}  // namespace nps
