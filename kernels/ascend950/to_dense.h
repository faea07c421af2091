// Sparse to dense. Clearing takes an item for each element. Then warps take equal shares of the
// sorted rows and entries, and the first of each run of equal indices writes the run's sum.
#pragma once

#include "kernels/ascend950/runs.h"

namespace nps {

template <class Word>
struct ClearLines {
    static constexpr const char* name = "to_dense_clear";

    NPS_DEVICE static Fault body(int64_t i, int64_t length, int64_t stride, Out<Word> out) {
        const int64_t line = i / length;
        store(out, i + line * (stride - length), zero<Word>());
        return Fault::none;
    }
};

template <class T>
NPS_THREADS void place_share(In<uint8_t> indptr, int64_t rows, In<uint8_t> indices, bool is_wide,
                             In<T> data, int64_t entries, int64_t base, int64_t columns,
                             int64_t row_stride, int64_t column_stride, Out<T> out,
                             Out<uint32_t> fault) {
    const IndptrRows matrix = {{indptr, is_wide}, rows, entries, base};
    for (WarpRows<IndptrRows> walk(matrix, fault); walk.next();) {
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            const int64_t entry = first + lane_rank(), row = walk.first_row + walk.lane_of(entry);
            const Run run = run_at(matrix, walk, {indices, is_wide}, entry);
            if (!run.starts) continue;
            if (const int64_t column = subtract(run.index, base); within(column, columns)) {
                store(out, row * row_stride + column * column_stride,
                      sum_of<T>(run, {indices, is_wide}, data, entry));
            } else {
                report(fault, Fault::bad_index);
            }
        }
    }
}

template <class T>
NPS_ENTRY void place_entries(uint32_t threads, In<uint8_t> indptr, int64_t rows,
                             In<uint8_t> indices, bool is_wide, In<T> data, int64_t entries,
                             int64_t base, int64_t columns, int64_t row_stride,
                             int64_t column_stride, Out<T> out, Out<uint32_t> fault) {
    asc_vf_call<place_share<T>>(dim3(threads), indptr, rows, indices, is_wide, data, entries, base,
                                columns, row_stride, column_stride, out, fault);
}

}  // namespace nps
