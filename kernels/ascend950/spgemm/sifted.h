// The masked and the top-k product. A tile is sorted and summed as in passes.h, and a Sieve drops
// sums before they leave the core. A row that does not fit a tile is only listed.
#pragma once

#include "kernels/ascend950/largest.h"
#include "kernels/ascend950/spgemm/workspace.h"
#include "kernels/common/structure/tile.h"

namespace nps::sparse_product {

// The sums that start in one thread's slots. They stay in registers, so that a Sieve has the
// sorter.
template <class Index, class T>
struct OwnSums {
    Index columns[kTilePerThread];
    T values[kTilePerThread];
    uint32_t kept;  // a bit for each

    NPS_DEVICE static int32_t slot(int32_t i) { return thread_rank() + i * block_size(); }
    NPS_DEVICE bool has(int32_t i) const { return (kept >> i & 1) != 0; }
    NPS_DEVICE void drop_unless(int32_t i, bool stays) { kept &= ~(uint32_t{!stays} << i); }
    NPS_DEVICE bool holds(int32_t own_slot) const { return has(own_slot / block_size()); }
};

template <class Index, class T>
struct KeepsLargest {
    largest::Chooser<T> chooser;

    NPS_DEVICE void sift(Workspace<Index>& space, const Tile& tile, OwnSums<Index, T>& own) const {
        TileSorter<Index>& sorter = space.sorter;
        for (int32_t i = 0; i < kTilePerThread && own.slot(i) < tile.products; ++i) {
            store(sorter.keys, own.slot(i),
                  own.has(i) ? Index{chooser.key_of(own.values[i])}
                             : Index{largest::Chooser<T>::kAbsent});
        }
        asc_syncthreads();
        chooser.mark(sorter, static_cast<int32_t>(tile.products));
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            if (own.has(i)) own.drop_unless(i, load(sorter.spare_keys, own.slot(i)) != 0);
        }
    }
};

// Each sum bisects its row of the mask: in UB, if the tile's part of the mask fits there.
template <class Index, class T>
struct KeepsMasked {
    In<Index> indptr;
    In<Index> indices;
    int64_t entries;
    bool complement;

    NPS_DEVICE void sift(Workspace<Index>& space, const Tile& tile, OwnSums<Index, T>& own) const {
        const Shared<int64_t> starts = reinterpret_cast<Shared<int64_t>>(space.scratch);
        if (const int32_t row = thread_rank(); row <= tile.rows) {
            store(starts, row, int64_t{load(indptr, tile.first_row + row)});
        }
        asc_syncthreads();
        const Segment all = {load(starts, 0), load(starts, tile.rows)};
        const bool is_valid = within(all, entries);
        const bool is_near = is_valid && all.end - all.begin <= tile_capacity();
        const Shared<Index> near = space.sorter.spare_keys;
        for (int32_t k = thread_rank(); is_near && k < all.end - all.begin; k += block_size()) {
            store(near, k, load(indices, all.begin + k));
        }
        asc_syncthreads();
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            if (!own.has(i)) continue;
            const int32_t row = tile.row_of(own.slot(i));
            const Segment listed = {load(starts, row), load(starts, row + 1)};
            if (!is_valid || listed.begin < all.begin || !within(listed, all.end)) {
                report(space.plan.fault, Fault::bad_indptr);
                continue;
            }
            const Index column = own.columns[i];
            bool is_listed = false;
            if (is_near) {
                const auto begin = static_cast<int32_t>(listed.begin - all.begin);
                const auto end = static_cast<int32_t>(listed.end - all.begin);
                const int32_t at = first_above<Index>(near, begin, end, column, true);
                is_listed = at < end && load(near, at) == column;
            } else {
                const int64_t at = first_at_least<Index>(indices, listed, column);
                is_listed = at < listed.end && load(indices, at) == column;
            }
            own.drop_unless(i, is_listed != complement);
        }
    }
};

// Row r may fill the entries from starts[r] to starts[r + 1]. With no data, starts[r] instead gets
// the number that it would fill.
template <class Index, class T>
struct Rooms {
    Out<Index> starts;
    Out<Index> indices;
    Out<T> data;
    int64_t entries;

    NPS_DEVICE void fill(Workspace<Index>& space, const Tile& tile,
                         const OwnSums<Index, T>& own) const {
        constexpr int64_t kNowhere = INT64_MIN / 2;
        const Shared<int64_t> shifts = reinterpret_cast<Shared<int64_t>>(space.scratch);
        space.runs.find(own, static_cast<int32_t>(tile.products));
        if (const int32_t row = thread_rank(); row < tile.rows) {
            const int32_t count = space.entries_of(tile, row);
            if (data == nullptr) {
                store(starts, tile.first_row + row, Index{count});
            } else {
                const Segment room = load_segment<Index>(starts, tile.first_row + row);
                const bool is_valid = within(room, entries);
                const bool fits = is_valid && count <= room.end - room.begin;
                if (!fits) report(space.plan.fault, is_valid ? Fault::changed : Fault::bad_indptr);
                const int32_t earlier = space.runs.before(tile.slots_of(row).begin);
                store(shifts, row, fits ? room.begin - earlier : kNowhere);
            }
        }
        asc_syncthreads();
        for (int32_t i = 0; data != nullptr && i < kTilePerThread; ++i) {
            if (!own.has(i)) continue;
            const int32_t slot = own.slot(i);
            const int64_t entry = load(shifts, tile.row_of(slot)) + space.runs.before(slot);
            if (entry < 0) continue;
            store(indices, entry, own.columns[i]);
            store(data, entry, own.values[i]);
        }
    }
};

// `long_rows` may be null. It starts as a zero, and gets the number of rows that do not fit and
// then their list, in an order that varies.
template <class Index, class T, class Sieve>
NPS_DEVICE void sift_tiles(const Plan<Index>& plan, In<T> a_data, In<T> b_data, const Sieve& sieve,
                           const Rooms<Index, T>& rooms, Out<int64_t> long_rows, Arena arena) {
    const Terms<T> terms(arena, a_data, b_data);
    Workspace<Index> space(arena, plan);
    for (Tile tile; space.tiles.next(tile);) {
        if (!tile.fits()) {
            if (thread_rank() != 0 || long_rows == nullptr) continue;
            const int64_t place = asc_atomic_add(long_rows, int64_t{1});
            if (place < plan.rows) store(long_rows, 1 + place, tile.first_row);
            continue;
        }
        space.sort_products(tile, terms);
        OwnSums<Index, T> own = {};
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            const int32_t slot = own.slot(i);
            if (slot >= tile.products || !space.runs.holds(slot)) continue;
            own.columns[i] = load(space.sorter.keys, slot);
            own.values[i] = terms.add_run(zero<T>(), space.sorter, slot);
            own.kept |= uint32_t{!is_zero(own.values[i])} << i;
        }
        asc_syncthreads();
        sieve.sift(space, tile, own);
        rooms.fill(space, tile, own);
    }
}

template <class Index, class T>
inline constexpr size_t kSiftingBytesPerThread =
    Workspace<Index>::kBytesPerThread + Terms<T>::kBytesPerThread;

// The host has made `starts`, so they can be trusted.
template <class Index, class T>
NPS_THREADS void largest_of_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                                 In<Index> b_indices, int64_t rows, int64_t a_entries,
                                 int64_t columns, Out<uint32_t> fault, In<T> a_data, In<T> b_data,
                                 Out<Index> starts, Out<Index> indices, Out<T> data,
                                 Out<int64_t> long_rows, int64_t k, uint64_t threshold,
                                 Shared<uint8_t> memory) {
    sift_tiles<Index, T>({a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault},
                         a_data, b_data, KeepsLargest<Index, T>{{k, threshold}},
                         {starts, indices, data, INT64_MAX}, long_rows, {memory});
}

template <class Index, class T>
NPS_ENTRY void sift_largest(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets,
                            In<Index> sources, In<Index> b_indices, int64_t rows, int64_t a_entries,
                            int64_t columns, Out<uint32_t> fault, In<T> a_data, In<T> b_data,
                            Out<Index> starts, Out<Index> indices, Out<T> data,
                            Out<int64_t> long_rows, int64_t k, uint64_t threshold) {
    SharedMemory shared;
    asc_vf_call<largest_of_rows<Index, T>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        a_data, b_data, starts, indices, data, long_rows, k, threshold,
        shared.take<uint8_t>(kSiftingBytesPerThread<Index, T> * threads));
}

// For the complement the host has made `starts`, and otherwise they are the mask's.
template <class Index, class T>
NPS_THREADS void mask_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                           In<Index> b_indices, int64_t rows, int64_t a_entries, int64_t columns,
                           Out<uint32_t> fault, In<T> a_data, In<T> b_data, Out<Index> starts,
                           Out<Index> indices, Out<T> data, Out<int64_t> long_rows,
                           In<Index> mask_indptr, In<Index> mask_indices, int64_t mask_entries,
                           bool complement, Shared<uint8_t> memory) {
    sift_tiles<Index, T>(
        {a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault}, a_data, b_data,
        KeepsMasked<Index, T>{mask_indptr, mask_indices, mask_entries, complement},
        {starts, indices, data, complement ? INT64_MAX : mask_entries}, long_rows, {memory});
}

template <class Index, class T>
NPS_ENTRY void sift_masked(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets,
                           In<Index> sources, In<Index> b_indices, int64_t rows, int64_t a_entries,
                           int64_t columns, Out<uint32_t> fault, In<T> a_data, In<T> b_data,
                           Out<Index> starts, Out<Index> indices, Out<T> data,
                           Out<int64_t> long_rows, In<Index> mask_indptr, In<Index> mask_indices,
                           int64_t mask_entries, bool complement) {
    SharedMemory shared;
    asc_vf_call<mask_rows<Index, T>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        a_data, b_data, starts, indices, data, long_rows, mask_indptr, mask_indices, mask_entries,
        complement, shared.take<uint8_t>(kSiftingBytesPerThread<Index, T> * threads));
}

}  // namespace nps::sparse_product
