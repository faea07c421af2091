// Products of a sparse matrix with dense ones. An item of the reducing product is one element of
// the result, and of the sampled product a tile of the pattern.
#pragma once

#include "kernels/common/fused/counts.h"
#include "kernels/common/structure/tile.h"

namespace nps {

enum class RowReduction : int32_t { mean, greatest, least };

template <class Sum>
NPS_DEVICE bool beats(Sum term, Sum best, RowReduction how) {
    if (is_nan(term) || is_nan(best)) return !is_nan(best);
    return how == RowReduction::greatest ? less(best, term) : less(term, best);
}

template <class Index, class T>
struct ReduceTerms {
    static constexpr const char* name = "spmm_reduce";

    NPS_DEVICE static Fault body(int64_t i, In<Index> indptr, In<Index> indices, In<T> data,
                                 int64_t entries, int64_t columns, In<T> x, int64_t width,
                                 RowReduction how, bool with_winners, Out<T> y,
                                 Out<Index> winners) {
        const int64_t number = i / width, lane = i - number * width;
        const Segment row = load_segment<Index>(indptr, number);
        if (!within(row, entries)) return Fault::bad_indptr;
        Accumulator<T> result = zero<Accumulator<T>>();
        int64_t winner = entries;
        for (int64_t p = row.begin; p < row.end; ++p) {
            const int64_t column = load(indices, p);
            if (!within(column, columns)) return Fault::bad_index;
            const Accumulator<T> term =
                multiply(widen(load(data, p)), widen(load(x, column * width + lane)));
            if (how == RowReduction::mean) {
                result = add(result, term);
            } else if (p == row.begin || beats(term, result, how)) {
                result = term;
                winner = p;
            }
        }
        if constexpr (!is_integer<T> && !is_bool<T>) {
            if (how == RowReduction::mean && row.begin < row.end) {
                result = divided_by(result, row.end - row.begin);
            }
        }
        store(y, i, narrow<T>(result));
        if (with_winners) store(winners, i, static_cast<Index>(winner));
        return Fault::none;
    }
};

template <class Index, class T>
struct SampleProduct {
    static constexpr const char* name = "sddmm";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, int64_t columns, In<T> x,
                                 In<T> y, int64_t depth, Out<T> out) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        while (tile.next()) {
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                const int64_t column = load(indices, p);
                if (!within(column, columns)) return Fault::bad_index;
                Accumulator<T> sum = zero<Accumulator<T>>();
                for (int64_t k = 0; k < depth; ++k) {
                    sum = add(sum, multiply(widen(load(x, tile.row * depth + k)),
                                            widen(load(y, column * depth + k))));
                }
                store(out, p, narrow<T>(sum));
            }
        }
        return tile.fault();
    }
};

}  // namespace nps
