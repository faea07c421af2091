// Deals a matrix to teams of cores by its entries, counting a row as one more. Only a long row is
// cut. Its pieces are summed apart, and a second launch adds them up in order.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/common/fused/folding.h"

namespace nps::vec::spmm {

// A row of this many entries is never cut.
inline constexpr int64_t kNeverCut = 1024;

// At the start of a row, or at `entry` inside it.
struct Cut {
    int64_t row;
    int64_t entry;
    bool is_inside;
};

// A bisection's result never falls as its target grows, so the shares tile the rows even if indptr
// is broken.
template <class Index>
struct Shares {
    In<Index> indptr;
    int64_t rows;
    int64_t entries;
    int64_t count;

    NPS_DEVICE int64_t operator()(int64_t row) const {
        return smaller<int64_t>(load(indptr, row), entries) + row;
    }

    NPS_DEVICE Cut start(int64_t share) const {
        if (share == 0 || share == count) return {share == 0 ? 0 : rows, 0, false};
        const int64_t each = (entries + rows) / count;
        const int64_t row = last_start_at_most(*this, rows, each * share);
        const Segment own = load_segment<Index>(indptr, row);
        const int64_t entry = smaller(each * share - row, own.end - 1);
        return {row, entry,
                within(own, entries) && own.end - own.begin > larger(each / 4, kNeverCut) &&
                    entry > own.begin};
    }
};

// Each share has two lines of `pieces`, for the row in which it starts and for that in which it
// ends. `cut_rows` has the first of these, or -1. An item is a column and a share. `indptr` is
// null for a sum. With `winners`, the pieces are float32, and their own winners follow them.
struct AddPieces {
    static constexpr const char* name = "spmm_long_rows";

    NPS_DEVICE static Fault body(int64_t item, int64_t shares, In<int64_t> cut_rows,
                                 In<uint8_t> pieces, DType dtype, int64_t width, int32_t folding,
                                 In<int32_t> indptr, Out<uint8_t> y, Out<int32_t> winners) {
        const int64_t share = item % shares, row = load(cut_rows, share);
        if (row < 0 || load(cut_rows, share - 1) == row) return Fault::none;
        int64_t end = share + 1;
        while (end < shares && load(cut_rows, end) == row) ++end;
        const int64_t column = item / shares;
        if (winners != nullptr) {
            const auto terms = reinterpret_cast<In<float>>(pieces) + column;
            const auto entries = reinterpret_cast<In<int32_t>>(terms) + 2 * shares * width;
            const int64_t first = (2 * share - 1) * width;
            Winner<float, int32_t> best = {load(terms, first), load(entries, first)};
            for (int64_t at = first + width; at < 2 * end * width; at += 2 * width) {
                best = Folding(folding).choose(best, {load(terms, at), load(entries, at)});
            }
            store(reinterpret_cast<Out<float>>(y), row * width + column, best.term);
            store(winners, row * width + column, best.entry);
            return Fault::none;
        }
        const Segment whole =
            indptr != nullptr ? load_segment<int32_t>(indptr, row) : Segment{0, 1};
        run_as_ring(dtype, Sum{Folding(folding),
                               whole.end - whole.begin,
                               {share, end},
                               pieces,
                               width,
                               column,
                               y,
                               row * width + column});
        return Fault::none;
    }

    struct Sum {
        Folding folding;
        int64_t length;
        Segment shares;
        In<uint8_t> pieces;
        int64_t width, column;
        Out<uint8_t> y;
        int64_t at;

        template <class T>
        NPS_DEVICE void run() const {
            const auto lines = reinterpret_cast<In<Accumulator<T>>>(pieces) + column;
            Accumulator<T> sum = load(lines, (2 * shares.begin - 1) * width);
            for (int64_t share = shares.begin; share < shares.end; ++share) {
                sum = folding.join(sum, load(lines, 2 * share * width));
            }
            store(reinterpret_cast<Out<T>>(y), at, narrow<T>(folding.finish(sum, length)));
        }
    };
};

// Turns sums into means, for the dtypes that MeanLines does not take. An item is an element.
template <class T>
struct DivideRows {
    static constexpr const char* name = "spmm_mean";

    NPS_DEVICE static Fault body(int64_t i, In<int32_t> indptr, int64_t width, In<T> sums,
                                 Out<T> y) {
        const Segment row = load_segment<int32_t>(indptr, i / width);
        store(y, i, divided_by(load(sums, i), larger<int64_t>(row.end - row.begin, 1)));
        return Fault::none;
    }
};

}  // namespace nps::vec::spmm
