// Deals the rows of A to the cores by their number of products, and a core's rows into tiles.
#pragma once

#include "kernels/ascend950/block.h"
#include "kernels/ascend950/tile_sorter.h"
#include "kernels/ascend950/warp.h"

namespace nps::sparse_product {

// The device's view of a ProductPlan (src/ascend950/product_plan.h).
template <class Index>
struct Plan {
    In<Index> a_indptr;
    In<int64_t> offsets;
    In<Index> sources;
    In<Index> b_indices;
    int64_t rows;
    int64_t a_entries;
    int64_t columns;
    Out<uint32_t> fault;

    // Any indptr gives a valid entry here; the rows are checked when they are staged.
    NPS_DEVICE int64_t first_entry(int64_t row) const {
        return smaller(larger<int64_t>(load(a_indptr, row), 0), a_entries);
    }

    // For a whole warp.
    NPS_DEVICE int64_t products() const { return load_for_warp<int64_t>(offsets, a_entries); }

    // A row costs one more than its products, so that empty rows are shared out too.
    NPS_DEVICE int64_t cost_before(int64_t row) const {
        return load(offsets, first_entry(row)) + row;
    }
};

// A row goes to the core whose share holds the middle of its cost.
template <class Index>
struct MiddleReaches {
    Plan<Index> plan;
    int64_t cost;

    NPS_DEVICE bool holds(int64_t row) const {
        return plan.cost_before(row) + plan.cost_before(row + 1) >= 2 * cost;
    }
};

// Consecutive rows whose products fit on chip together, or one row whose products do not.
struct Tile {
    int64_t first_row;
    int64_t first_entry;
    int64_t end_entry;
    int64_t first_product;
    int64_t products;
    int32_t rows;
    Shared<int64_t> row_starts;  // the first product of each row, and of the one after them

    NPS_DEVICE bool fits() const { return products <= tile_capacity(); }

    NPS_DEVICE Slots slots_of(int32_t row) const {
        if (rows == 1) return {0, static_cast<int32_t>(products)};
        return {static_cast<int32_t>(load(row_starts, row) - first_product),
                static_cast<int32_t>(load(row_starts, row + 1) - first_product)};
    }

    NPS_DEVICE int32_t row_of(int32_t slot) const {
        return first_above<int64_t>(row_starts, 1, rows, first_product + slot) - 1;
    }
};

// `list` starts as a zero, and gets the number of such rows and then the rows, in an order that
// varies. It has `room` for them.
NPS_DEVICE void list_row(const Tile& row, int64_t room, Out<int64_t> list) {
    if (thread_rank() != 0) return;
    const int64_t place = asc_atomic_add(list, int64_t{1});
    if (place < room) store(list, 1 + place, row.first_row);
}

template <class Index>
class RowTiles {
  public:
    static constexpr size_t kBytesPerThread = 3 * sizeof(int64_t);

    NPS_DEVICE RowTiles(Arena& arena, const Plan<Index>& plan)
        : plan_(plan),
          entry_starts_(arena.take<int64_t>(1)),
          product_starts_(arena.take<int64_t>(1)),
          notes_(arena.take<int64_t>(1)) {
        for (int32_t side = warp_rank(); side < 2; side += warp_count()) {
            const int64_t row = first_row_of(block_rank() + side);
            if (lane_rank() == 0) {
                store(notes_, kRows + side, row);
                store(notes_, kEntries + side, plan.first_entry(row));
            }
        }
        if (thread_rank() == 0) store(notes_, kIsBroken, int64_t{0});
        asc_syncthreads();
        row_ = staged_row_ = load(notes_, kRows);
        end_row_ = load(notes_, kRows + 1);
        end_entry_ = load(notes_, kEntries + 1);
    }

    // Where this core's entries of A end.
    NPS_DEVICE int64_t end_entry() const { return end_entry_; }

    // False after the last tile, or at a broken indptr.
    NPS_DEVICE bool next(Tile& tile) {
        if (row_ >= end_row_) return false;
        int32_t first = static_cast<int32_t>(row_ - staged_row_);
        int32_t end = end_of_tile(first);
        // Staging again from here lets the tile fill up.
        if (end == staged_ && staged_row_ + staged_ < end_row_) {
            if (!stage()) return false;
            first = 0;
            end = end_of_tile(0);
        }
        end = larger(end, first + 1);
        const int64_t first_product = load(product_starts_, first);
        tile = {row_,
                load(entry_starts_, first),
                load(entry_starts_, end),
                first_product,
                load(product_starts_, end) - first_product,
                end - first,
                product_starts_ + first};
        row_ += tile.rows;
        return true;
    }

  private:
    // The elements of notes_; the first two are pairs of a beginning and an end.
    static constexpr int32_t kRows = 0;
    static constexpr int32_t kEntries = 2;
    static constexpr int32_t kIsBroken = 4;

    NPS_DEVICE int64_t first_row_of(int64_t block) const {
        const int64_t cost = load(plan_.offsets, plan_.a_entries) + plan_.rows;
        // The host knows only a bound on the work, so it may have started more cores than pay off.
        const int64_t share = larger<int64_t>(cost / block_count() + 1, tile_capacity() / 2);
        if (block == 0) return 0;
        if (block * share >= cost) return plan_.rows;
        return warp_search(0, plan_.rows, MiddleReaches<Index>{plan_, block * share});
    }

    NPS_DEVICE int32_t end_of_tile(int32_t first) const {
        if (first == staged_) return first;
        const int64_t limit = load(product_starts_, first) + tile_capacity();
        return first_above<int64_t>(product_starts_, first + 1, staged_ + 1, limit) - 1;
    }

    NPS_DEVICE bool stage() {
        staged_row_ = row_;
        staged_ = static_cast<int32_t>(smaller<int64_t>(block_size() - 1, end_row_ - row_));
        const int32_t k = thread_rank();
        asc_syncthreads();
        if (k <= staged_) {
            const int64_t entry = load(plan_.a_indptr, row_ + k);
            const int64_t previous = k > 0 ? load(plan_.a_indptr, row_ + k - 1) : 0;
            if (within(Segment{previous, entry}, end_entry_)) {
                store(entry_starts_, k, entry);
                store(product_starts_, k, load(plan_.offsets, entry));
            } else {
                store(notes_, kIsBroken, int64_t{1});
                report(plan_.fault, Fault::bad_indptr);
            }
        }
        asc_syncthreads();
        return load(notes_, kIsBroken) == 0;
    }

    const Plan<Index>& plan_;
    Shared<int64_t> entry_starts_;
    Shared<int64_t> product_starts_;
    Shared<int64_t> notes_;
    int64_t row_;
    int64_t end_row_;
    int64_t end_entry_;
    int64_t staged_row_;
    int32_t staged_ = 0;
};

}  // namespace nps::sparse_product
