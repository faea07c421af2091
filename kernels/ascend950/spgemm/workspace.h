// What a block keeps in UB while it multiplies.
#pragma once

#include "kernels/ascend950/marks.h"
#include "kernels/ascend950/spgemm/product_stream.h"

namespace nps::sparse_product {

// Each run of equal keys in a sorted tile is one entry of the result.
template <class Key>
struct RunStarts {
    const TileSorter<Key>& sorter;

    NPS_DEVICE bool holds(int32_t slot) const { return sorter.starts_run(slot); }
};

template <class Index>
struct Workspace {
    static constexpr size_t kBytesPerThread =
        RowTiles<Index>::kBytesPerThread + ProductStream<Index>::kBytesPerThread +
        TileSorter<Index>::kBytesPerThread + Marks::kBytesPerThread + sizeof(uint64_t);

    const Plan<Index>& plan;
    RowTiles<Index> tiles;
    ProductStream<Index> stream;
    TileSorter<Index> sorter;
    Marks runs;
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
        stream.seek(tile);
        stream.read(sorter.keys, static_cast<int32_t>(tile.products), terms);
        return sort_keys(tile);
    }

    // The same, once they have been read.
    NPS_DEVICE int32_t sort_keys(const Tile& tile) {
        const auto count = static_cast<int32_t>(tile.products);
        // In the sort, each thread reads only the segments of the slots that it sets here.
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            sorter.set_segment(slot, tile.slots_of(tile.row_of(slot)));
        }
        sorter.sort(count, true);
        return runs.find(RunStarts<Index>{sorter}, count);
    }

    // How many entries one row of the tile has, after sort_products.
    NPS_DEVICE int32_t entries_of(const Tile& tile, int32_t row) const {
        const Slots slots = tile.slots_of(row);
        return runs.before(slots.end) - runs.before(slots.begin);
    }
};

template <class Index, class T>
inline constexpr size_t kValueBytesPerThread =
    Workspace<Index>::kBytesPerThread + Terms<T>::kBytesPerThread;

}  // namespace nps::sparse_product
