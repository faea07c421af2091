// What a block keeps in UB while it multiplies.
#pragma once

#include "kernels/ascend950/spgemm/product_stream.h"

namespace nps::sparse_product {

// Numbers the runs of equal keys in a sorted tile: each is one entry of the result.
class Runs {
  public:
    static constexpr size_t kBytesPerThread = sizeof(uint32_t) + sizeof(int32_t);

    NPS_DEVICE explicit Runs(Arena& arena)
        : starts_(arena.take<uint32_t>(1)), earlier_(arena.take<int32_t>(1)) {}

    // Returns their number. It ends with a barrier.
    template <class Key>
    NPS_DEVICE int32_t find(const TileSorter<Key>& sorter, int32_t count) const {
        for (int32_t slot = thread_rank(); slot - lane_rank() <= count; slot += block_size()) {
            const uint32_t bits = asc_ballot(slot < count && sorter.starts_run(slot));
            if (lane_rank() == 0) store(starts_, slot >> 5, bits);
        }
        asc_syncthreads();
        if (warp_rank() == 0) count_earlier(count / 32 + 1);
        asc_syncthreads();
        return before(count);
    }

    NPS_DEVICE bool starts_at(int32_t slot) const {
        return (load(starts_, slot >> 5) >> (slot & 31) & 1) != 0;
    }

    NPS_DEVICE int32_t before(int32_t slot) const {
        const uint32_t bits = load(starts_, slot >> 5) & ((1u << (slot & 31)) - 1);
        return load(earlier_, slot >> 5) + __popc(bits);
    }

  private:
    NPS_DEVICE void count_earlier(int32_t words) const {
        const int32_t per_lane = (words + kWarpSize - 1) / kWarpSize;
        const int32_t begin = lane_rank() * per_lane;
        const int32_t end = smaller(begin + per_lane, words);
        int32_t own = 0;
        for (int32_t word = begin; word < end; ++word) own += __popc(load(starts_, word));
        int32_t earlier = warp_running_sum(own) - own;
        for (int32_t word = begin; word < end; ++word) {
            store(earlier_, word, earlier);
            earlier += __popc(load(starts_, word));
        }
    }

    Shared<uint32_t> starts_;
    Shared<int32_t> earlier_;
};

template <class Index>
struct Workspace {
    static constexpr size_t kBytesPerThread =
        RowTiles<Index>::kBytesPerThread + ProductStream<Index>::kBytesPerThread +
        TileSorter<Index>::kBytesPerThread + Runs::kBytesPerThread + sizeof(uint64_t);

    const Plan<Index>& plan;
    RowTiles<Index> tiles;
    ProductStream<Index> stream;
    TileSorter<Index> sorter;
    Runs runs;
    Shared<uint64_t> scratch;

    NPS_DEVICE Workspace(Arena& arena, const Plan<Index>& whole)
        : plan(whole),
          tiles(arena, whole),
          stream(arena, whole, tiles.end_entry()),
          sorter(arena),
          runs(arena),
          scratch(arena.take<uint64_t>(1)) {}

    // Sorts the products of a tile that fits by row and column, and returns the number of entries.
    template <class AnyTerms>
    NPS_DEVICE int32_t sort_products(const Tile& tile, const AnyTerms& terms) {
        const int32_t count = static_cast<int32_t>(tile.products);
        stream.seek(tile);
        stream.read(sorter.keys, count, terms);
        // In the sort, each thread reads only the segments of the slots that it sets here.
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            sorter.set_segment(slot, tile.slots_of(tile.row_of(slot)));
        }
        sorter.sort(count, true);
        return runs.find(sorter, count);
    }

    // How many entries one row of the tile has, after sort_products.
    NPS_DEVICE int32_t entries_of(const Tile& tile, int32_t row) const {
        const Slots slots = tile.slots_of(row);
        return runs.before(slots.end) - runs.before(slots.begin);
    }
};

}  // namespace nps::sparse_product
