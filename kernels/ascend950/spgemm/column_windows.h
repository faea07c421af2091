// Brings one long row's products on chip a window of columns at a time. A first pass counts them
// in a bucket for each thread. Each later one reads every column again, but only the values of its
// window, which is as many buckets as fit a tile.
#pragma once

#include "kernels/ascend950/spgemm/workspace.h"

namespace nps::sparse_product {

// For products that are read from slot `first` on.
template <class Index, class T>
struct TermsInWindow {
    static constexpr bool kShares = false;

    const Terms<T>& terms;
    Shared<Index> keys;
    int32_t first;
    Segment buckets;
    int32_t shift;

    NPS_DEVICE void stage(int32_t k, int64_t a_entry) const { terms.stage(k, a_entry); }

    NPS_DEVICE void compute(int32_t slot, int32_t k, int64_t b_entry) const {
        if (holds(slot)) terms.compute(first + slot, k, b_entry);
    }

    NPS_DEVICE bool holds(int32_t slot) const {
        const int64_t bucket = load(keys, first + slot) >> shift;
        return buckets.begin <= bucket && bucket < buckets.end;
    }
};

// It holds the workspace's scratch until the last window is read.
template <class Index>
class ColumnWindows {
  public:
    // More would make the passes cost more than a sort in global memory.
    NPS_DEVICE static int64_t most_products() { return 16 * tile_capacity(); }
    NPS_DEVICE static int32_t most_carried() { return tile_capacity() / 8; }

    NPS_DEVICE ColumnWindows(Workspace<Index>& space, const Tile& row)
        : space_(space), row_(row), ends_(reinterpret_cast<Shared<int32_t>>(space.scratch)) {
        while ((space.plan.columns - 1) >> shift_ >= block_size()) ++shift_;
    }

    // False if some bucket is too full for a window.
    NPS_DEVICE bool count() const {
        const Shared<Index> columns = space_.sorter.keys;
        asc_syncthreads();
        store(ends_, thread_rank(), 0);
        space_.stream.seek(row_);
        for (int64_t left = row_.products; left > 0; left -= tile_capacity()) {
            const auto size = static_cast<int32_t>(smaller<int64_t>(tile_capacity(), left));
            space_.stream.read(columns, size, NoTerms());
            for (int32_t slot = thread_rank(); slot < size; slot += block_size()) {
                asc_atomic_add(ends_ + (load(columns, slot) >> shift_), 1);
            }
        }
        asc_syncthreads();
        const int32_t own = load(ends_, thread_rank());
        const uint64_t overflows = own > fullest() - most_carried();
        const Prefix prefix =
            block_prefix(own + (overflows << 32), space_.scratch + block_size() / 2);
        store(ends_, thread_rank(), static_cast<int32_t>(prefix.before) + own);
        asc_syncthreads();
        return prefix.total >> 32 == 0;
    }

    NPS_DEVICE bool is_done() const { return taken_ == row_.products; }

    // Puts the next window's columns and terms after the `carried` ones, and returns the total.
    template <class T>
    NPS_DEVICE int32_t read(const Terms<T>& terms, int32_t carried) {
        const Shared<Index> keys = space_.sorter.keys;
        const int32_t first = next_;
        next_ = first_above<int32_t>(ends_, first, block_size(), taken_ + fullest() - carried);
        taken_ = load(ends_, next_ - 1);
        int32_t filled = carried;
        space_.stream.seek(row_);
        for (int64_t left = row_.products; left > 0;) {
            const auto size =
                static_cast<int32_t>(smaller<int64_t>(tile_capacity() - filled, left));
            const TermsInWindow<Index, T> window = {terms, keys, filled, {first, next_}, shift_};
            space_.stream.read(keys + filled, size, window);
            const int32_t kept = space_.runs.find(window, size);
            space_.runs.template close_up<Index>(keys + filled, size);
            terms.close_up(space_.runs, filled, size);
            left -= size;
            if (filled + kept <= fullest()) {
                filled += kept;
            } else {
                report(space_.plan.fault, Fault::changed);
            }
        }
        return filled;
    }

  private:
    // The rest of a tile is for the products that are being read.
    NPS_DEVICE static int32_t fullest() { return tile_capacity() / 8 * 7; }

    Workspace<Index>& space_;
    const Tile& row_;
    Shared<int32_t> ends_;  // the products up to the end of each bucket
    int32_t shift_ = 0;
    int32_t next_ = 0;
    int32_t taken_ = 0;
};

}  // namespace nps::sparse_product
