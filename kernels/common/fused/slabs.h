// Cuts a sparse product into slabs of rows, masks each, and joins what is left. An item is a row, a
// tile of a slab's product, or one element.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps {

// The room that a row of A @ B needs: one for itself, for each of A's entries and for each term.
template <class Index>
struct WeighRows {
    static constexpr const char* name = "slab_weights";

    NPS_DEVICE static Fault body(int64_t row, In<Index> a_indptr, In<Index> a_indices,
                                 int64_t a_entries, In<Index> b_indptr, int64_t b_rows,
                                 int64_t b_entries, Out<int64_t> weights) {
        const Segment entries = load_segment<Index>(a_indptr, row);
        Fault fault = within(entries, a_entries) ? Fault::none : Fault::bad_indptr;
        int64_t weight = 1;
        for (int64_t p = entries.begin; fault == Fault::none && p < entries.end; ++p) {
            const int64_t b_row = load(a_indices, p);
            if (!within(b_row, b_rows)) {
                fault = Fault::bad_index;
            } else if (const Segment terms = load_segment<Index>(b_indptr, b_row);
                       within(terms, b_entries)) {
                weight += 1 + terms.end - terms.begin;
            } else {
                fault = Fault::bad_indptr;
            }
        }
        store(weights, row, weight);
        return fault;
    }
};

// A slab takes its first row, and as many more as keep its weight within `most`.
struct FindSlabEnd {
    static constexpr const char* name = "slab_end";

    NPS_DEVICE static Fault body(int64_t, In<int64_t> weight_before, int64_t rows, int64_t first,
                                 int64_t most, Out<int64_t> end) {
        const int64_t too_much = load(weight_before, first) + most + 1;
        store(end, 0, first_at_least<int64_t>(weight_before, {first + 2, rows + 1}, too_much) - 1);
        return Fault::none;
    }
};

template <class Index>
struct ShiftIndices {
    static constexpr const char* name = "slab_shift";

    NPS_DEVICE static Fault body(int64_t i, In<Index> from, int64_t shift, Out<Index> to) {
        store(to, i, static_cast<Index>(add<int64_t>(load(from, i), shift)));
        return Fault::none;
    }
};

// Each search of the mask widens from where the last one ended, since both rows are sorted.
template <class Index, class MaskIndex>
struct MarkMasked {
    static constexpr const char* name = "slab_mask";

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, In<int64_t> mask_rows,
                                 In<MaskIndex> mask_indptr, In<MaskIndex> mask_indices,
                                 int64_t mask_entries, bool complement, Out<uint8_t> kept) {
        Tile<Index> tile(i, tiles, indptr, rows, entries);
        Fault fault = Fault::none;
        while (tile.next()) {
            Segment rest = load_segment<MaskIndex>(mask_indptr, load(mask_rows, tile.row));
            if (!within(rest, mask_entries)) {
                fault = Fault::bad_indptr;
                rest = {0, 0};
            }
            for (int64_t p = tile.begin; p < tile.end; ++p) {
                const Index column = load(indices, p);
                int64_t reach = p == tile.begin ? rest.end - rest.begin : 1;
                while (reach < rest.end - rest.begin &&
                       load(mask_indices, rest.begin + reach) < column) {
                    rest.begin += reach + 1;
                    reach *= 2;
                }
                const Segment near = {rest.begin, smaller(rest.begin + reach, rest.end)};
                rest.begin = first_at_least<MaskIndex>(mask_indices, near, column);
                const bool found =
                    rest.begin < rest.end && load(mask_indices, rest.begin) == column;
                store(kept, p, static_cast<uint8_t>(found != complement));
            }
        }
        return fault == Fault::none ? tile.fault() : fault;
    }
};

}  // namespace nps
