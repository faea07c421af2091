// From indptr to the row of each entry, and from sorted rows back to indptr. Warps take equal
// shares of the rows and entries.
#pragma once

#include "kernels/ascend950/warp_rows.h"

namespace nps {

// Sorted keys, seen as the rows of a matrix whose entries are the elements of their indptr. The
// "row" of element k is then the number of keys below k. One more row takes what remains.
struct KeysAsRows {
    AnyIndices keys;
    int64_t rows;
    int64_t entries;

    NPS_DEVICE int64_t begin_of(int64_t row) const { return row == 0 ? 0 : end_of(row - 1); }

    NPS_DEVICE int64_t end_of(int64_t row) const {
        return row == rows - 1 ? entries : add<int64_t>(keys.at(row), 1);
    }
};

template <class Rows>
NPS_THREADS void write_rows(In<uint8_t> bounds, bool bounds_are_wide, int64_t rows, int64_t entries,
                            Out<uint8_t> out, bool out_is_wide, Out<uint32_t> fault) {
    WarpRows<Rows> walk({{bounds, bounds_are_wide}, rows, entries}, fault);
    while (walk.next()) {
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            const int64_t entry = first + lane_rank();
            const int64_t row = walk.first_row + walk.lane_of(entry);
            if (entry < walk.end) store_index(out, out_is_wide, entry, row);
        }
    }
}

template <class Rows>
NPS_ENTRY void rows_of_entries(uint32_t threads, In<uint8_t> bounds, bool bounds_are_wide,
                               int64_t rows, int64_t entries, Out<uint8_t> out, bool out_is_wide,
                               Out<uint32_t> fault) {
    asc_vf_call<write_rows<Rows>>(dim3(threads), bounds, bounds_are_wide, rows, entries, out,
                                  out_is_wide, fault);
}

}  // namespace nps
