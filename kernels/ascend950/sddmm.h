// The product of two dense matrices at a pattern's entries. Warps take equal shares of the entries
// and rows, 32 entries at a time. A team of lanes spreads across the depth and goes through its own
// lanes' entries, keeping its part of x's line for as long as the row stays the same.
#pragma once

#include "kernels/ascend950/spmm.h"

namespace nps::dense_product {

template <class T>
struct Sampler {
    using Sum = Accumulator<T>;

    In<T> x;  // from the row that the lanes count from
    In<T> y;
    int64_t depth;
    Team team;

    // For a whole warp, whose first `count` lanes have an entry. A negative column gives zero.
    NPS_DEVICE Sum product_at(int32_t own_row, int64_t own_column, int32_t count) const {
        Sum own = zero<Sum>();
        for (int64_t band = 0; band < depth; band += kColumnsPerLane * team.size) {
            Sum held[kColumnsPerLane] = {};
            int32_t held_row = -1;
            for (int32_t k = 0; k < team.size && k < count; ++k) {
                const int32_t row = from_lane(own_row, team.leader() + k);
                const int64_t column = from_lane(own_column, team.leader() + k);
                Sum sum = zero<Sum>();
                for (int32_t c = 0; c < kColumnsPerLane; ++c) {
                    const int64_t j = band + team.member() + c * team.size;
                    if (column < 0 || j >= depth) break;
                    if (row != held_row) held[c] = widen(load(x, row * depth + j));
                    sum = add(sum, multiply(held[c], widen(load(y, column * depth + j))));
                }
                if (column >= 0) held_row = row;
                sum = team.total(sum, Folding(Folding::kSum));
                if (team.member() == k) own = add(own, sum);
            }
        }
        return own;
    }
};

template <class T>
NPS_THREADS void sample_entries(In<uint8_t> indptr, In<uint8_t> indices, bool is_wide, int64_t rows,
                                int64_t entries, int64_t columns, In<T> x, In<T> y, int64_t depth,
                                int32_t team_size, Out<T> out, Out<uint32_t> fault) {
    WarpRows<IndptrRows> walk({{indptr, is_wide}, rows, entries}, fault);
    while (walk.next()) {
        const Sampler<T> sampler = {x + walk.first_row * depth, y, depth, {1, team_size}};
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            const int64_t entry = first + lane_rank();
            int64_t column = entry < walk.end ? AnyIndices{indices, is_wide}.at(entry) : -1;
            if (entry < walk.end && !within(column, columns)) {
                report(fault, Fault::bad_index);
                column = -1;
            }
            const auto count = static_cast<int32_t>(smaller<int64_t>(walk.end - first, kWarpSize));
            const Accumulator<T> sum = sampler.product_at(walk.lane_of(entry), column, count);
            if (entry < walk.end) store(out, entry, narrow<T>(sum));
        }
    }
}

template <class T>
NPS_ENTRY void sample(uint32_t threads, In<uint8_t> indptr, In<uint8_t> indices, bool is_wide,
                      int64_t rows, int64_t entries, int64_t columns, In<T> x, In<T> y,
                      int64_t depth, int32_t team_size, Out<T> out, Out<uint32_t> fault) {
    asc_vf_call<sample_entries<T>>(dim3(threads), indptr, indices, is_wide, rows, entries, columns,
                                   x, y, depth, team_size, out, fault);
}

}  // namespace nps::dense_product
