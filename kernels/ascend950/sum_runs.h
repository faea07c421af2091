// Makes one entry of each run of equal indices in a row. Warps take equal shares of the rows and
// entries: one launch counts the runs that start in each share, and the next writes them.
#pragma once

#include "kernels/ascend950/runs.h"

namespace nps::runs {

NPS_THREADS void count_share(In<uint8_t> indptr, bool indptr_is_wide, int64_t rows,
                             In<uint8_t> indices, bool is_wide, int64_t entries,
                             Out<uint32_t> fault, Out<int64_t> counts) {
    const IndptrRows matrix = {{indptr, indptr_is_wide}, rows, entries};
    int64_t count = 0;
    for (WarpRows<IndptrRows> walk(matrix, fault); walk.next();) {
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            count += run_at(matrix, walk, {indices, is_wide}, first + lane_rank()).starts;
        }
    }
    count = warp_running_sum(count);
    if (lane_rank() == kWarpSize - 1) store(counts, warp_in_grid(), count);
}

NPS_ENTRY void count(uint32_t threads, In<uint8_t> indptr, bool indptr_is_wide, int64_t rows,
                     In<uint8_t> indices, bool is_wide, int64_t entries, Out<uint32_t> fault,
                     Out<int64_t> counts) {
    asc_vf_call<count_share>(dim3(threads), indptr, indptr_is_wide, rows, indices, is_wide, entries,
                             fault, counts);
}

// `data` may be null.
template <class T>
NPS_THREADS void fill_share(In<uint8_t> indptr, bool indptr_is_wide, int64_t rows,
                            In<uint8_t> indices, bool is_wide, int64_t entries, Out<uint32_t> fault,
                            In<T> data, In<int64_t> offsets, Out<uint8_t> out_indptr,
                            Out<uint8_t> out_indices, Out<T> out_data) {
    const IndptrRows matrix = {{indptr, indptr_is_wide}, rows, entries};
    int64_t written = load_for_warp<int64_t>(offsets, warp_in_grid());
    const int64_t room_end = load_for_warp<int64_t>(offsets, warp_in_grid() + 1);
    if (block_rank() == 0 && thread_rank() == 0) store_index(out_indptr, indptr_is_wide, 0, 0);
    for (WarpRows<IndptrRows> walk(matrix, fault); walk.next();) {
        int64_t row_end = written;
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            const int64_t entry = first + lane_rank();
            const Run run = run_at(matrix, walk, {indices, is_wide}, entry);
            const uint32_t starts = asc_ballot(run.starts);
            if (const int64_t to = written + __popc(starts & earlier_lanes());
                run.starts && to < room_end) {
                store_index(out_indices, is_wide, to, run.index);
                if (data != nullptr)
                    store(out_data, to, sum_of<T>(run, {indices, is_wide}, data, entry));
            }
            if (const int64_t lanes = smaller<int64_t>(walk.own_entries().end - first, kWarpSize);
                lanes > 0) {
                row_end = written + __popc(starts << (kWarpSize - lanes));
            }
            written += __popc(starts);
        }
        if (walk.closes_own_row())
            store_index(out_indptr, indptr_is_wide, walk.own_row() + 1, row_end);
    }
    if (written != room_end && lane_rank() == 0) report(fault, Fault::changed);
}

template <class T>
NPS_ENTRY void fill(uint32_t threads, In<uint8_t> indptr, bool indptr_is_wide, int64_t rows,
                    In<uint8_t> indices, bool is_wide, int64_t entries, Out<uint32_t> fault,
                    In<T> data, In<int64_t> offsets, Out<uint8_t> out_indptr,
                    Out<uint8_t> out_indices, Out<T> out_data) {
    asc_vf_call<fill_share<T>>(dim3(threads), indptr, indptr_is_wide, rows, indices, is_wide,
                               entries, fault, data, offsets, out_indptr, out_indices, out_data);
}

}  // namespace nps::runs
