// Finds columns in the mask's rows for one tile, by bisection: in UB, if those rows fit there.
#pragma once

#include "kernels/ascend950/spgemm/workspace.h"
#include "kernels/common/structure/tile.h"

namespace nps::sparse_product {

// Canonical, but not checked.
template <class Index>
struct Mask {
    In<Index> indptr;
    In<Index> indices;
    int64_t entries;
};

template <class Index>
class TileMask {
  public:
    // It takes the scratch and the sorter's spare keys, and is ready after the next barrier.
    NPS_DEVICE TileMask(const Workspace<Index>& space, const Tile& tile, const Mask<Index>& mask)
        : indices_(mask.indices),
          fault_(space.plan.fault),
          starts_(reinterpret_cast<Shared<int64_t>>(space.scratch)),
          near_(space.sorter.spare_keys) {
        if (const int32_t row = thread_rank(); row <= tile.rows) {
            store(starts_, row, int64_t{load(mask.indptr, tile.first_row + row)});
        }
        asc_syncthreads();
        all_ = {load(starts_, 0), load(starts_, tile.rows)};
        is_valid_ = within(all_, mask.entries);
        is_near_ = is_valid_ && all_.end - all_.begin <= tile_capacity();
        for (int32_t k = thread_rank(); is_near_ && k < all_.end - all_.begin; k += block_size()) {
            store(near_, k, load(indices_, all_.begin + k));
        }
    }

    // The position in the mask, or -1.
    NPS_DEVICE int64_t find(int32_t row, Index column) const {
        const Segment listed = {load(starts_, row), load(starts_, row + 1)};
        if (!is_valid_ || listed.begin < all_.begin || !within(listed, all_.end)) {
            report(fault_, Fault::bad_indptr);
            return -1;
        }
        if (!is_near_) {
            const int64_t at = first_at_least<Index>(indices_, listed, column);
            return at < listed.end && load(indices_, at) == column ? at : -1;
        }
        const auto begin = static_cast<int32_t>(listed.begin - all_.begin);
        const auto end = static_cast<int32_t>(listed.end - all_.begin);
        const int32_t at = first_above<Index>(near_, begin, end, column, true);
        return at < end && load(near_, at) == column ? all_.begin + at : -1;
    }

  private:
    In<Index> indices_;
    Out<uint32_t> fault_;
    Shared<int64_t> starts_;
    Shared<Index> near_;
    Segment all_;
    bool is_valid_;
    bool is_near_;
};

}  // namespace nps::sparse_product
