// The top-k product, and that outside a mask. A tile is sorted and summed as in passes.h, and a
// Sieve drops sums before they leave the core. A row that does not fit a tile goes by windows of
// columns, if the Sieve keeps few, or is only listed.
#pragma once

#include "kernels/ascend950/largest.h"
#include "kernels/ascend950/spgemm/column_windows.h"
#include "kernels/ascend950/spgemm/shared_terms.h"
#include "kernels/ascend950/spgemm/tile_mask.h"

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
    int64_t most;  // of a row

    // Where the sums are far fewer than the products, they close up before they are sorted.
    NPS_DEVICE void sift(Workspace<Index>& space, const Tile& tile, OwnSums<Index, T>& own) const {
        TileSorter<Index>& sorter = space.sorter;
        const Marks& runs = space.runs;
        const auto products = static_cast<int32_t>(tile.products);
        const int32_t sums = runs.before(products);
        const bool closes = 4 * sums < 3 * products;
        for (int32_t i = 0; i < kTilePerThread && own.slot(i) < products; ++i) {
            int32_t to = own.slot(i);
            if (closes) {
                if (!runs.holds(to)) continue;
                const Slots row = tile.slots_of(tile.row_of(to));
                to = runs.before(to);
                sorter.set_segment(to, {runs.before(row.begin), runs.before(row.end)});
            }
            store(sorter.keys, to,
                  own.has(i) ? Index{chooser.key_of(own.values[i])}
                             : Index{largest::Chooser<T>::kAbsent});
        }
        asc_syncthreads();
        chooser.mark(sorter, closes ? sums : products);
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            if (!own.has(i)) continue;
            const int32_t at = closes ? runs.before(own.slot(i)) : own.slot(i);
            own.drop_unless(i, load(sorter.spare_keys, at) != 0);
        }
        if (closes) asc_syncthreads();
    }
};

template <class Index, class T>
struct KeepsUnmasked {
    Mask<Index> mask;
    static constexpr int64_t most = INT64_MAX;

    NPS_DEVICE void sift(Workspace<Index>& space, const Tile& tile, OwnSums<Index, T>& own) const {
        const TileMask<Index> listed(space, tile, mask);
        asc_syncthreads();
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            if (!own.has(i)) continue;
            own.drop_unless(i, listed.find(tile.row_of(own.slot(i)), own.columns[i]) < 0);
        }
    }
};

// Row r may fill the entries from starts[r] to starts[r + 1]. With no data, starts[r] instead gets
// the number that it would fill. The host has made `starts`, so they can be trusted.
template <class Index, class T>
struct Rooms {
    Out<Index> starts;
    Out<Index> indices;
    Out<T> data;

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
                const bool fits = count <= room.end - room.begin;
                if (!fits) report(space.plan.fault, Fault::changed);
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

// Of a tile that has been sorted.
template <class Index, class T, class Sieve>
NPS_DEVICE OwnSums<Index, T> sifted_sums(Workspace<Index>& space, const Tile& tile,
                                         const Terms<T>& terms, const Sieve& sieve) {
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
    return own;
}

// Each window competes with what is left of those before it. The last becomes a tile that fits,
// which is read but not sorted. False if the row has no such windows.
template <class Index, class T, class Sieve>
NPS_DEVICE bool reduce_to_tile(Workspace<Index>& space, Tile& tile, const Terms<T>& terms,
                               const Sieve& sieve) {
    const Tile row = tile;
    ColumnWindows<Index> windows(space, row);
    if (!windows.count()) return false;
    for (int32_t carried = 0;;) {
        tile.products = windows.read(terms, carried);
        if (windows.is_done()) return true;
        space.sort_keys(tile);
        const OwnSums<Index, T> own = sifted_sums(space, tile, terms, sieve);
        carried = space.runs.find(own, static_cast<int32_t>(tile.products));
        for (int32_t i = 0; i < kTilePerThread; ++i) {
            if (!own.has(i)) continue;
            const int32_t to = space.runs.before(own.slot(i));
            store(space.sorter.keys, to, own.columns[i]);
            terms.set(to, own.values[i]);
        }
    }
}

// `long_rows` may be null.
template <class Index, class T, class Sieve>
NPS_DEVICE void sift_tiles(const Plan<Index>& plan, In<T> a_data, In<T> b_data, const Sieve& sieve,
                           const Rooms<Index, T>& rooms, Out<int64_t> long_rows, Arena arena) {
    using Windows = ColumnWindows<Index>;
    const Terms<T> terms(arena, a_data, b_data);
    Workspace<Index> space(arena, plan);
    const int64_t products = plan.products();
    // Short rows of B are little to fetch, beside the entries of A.
    const bool may_share = sizeof(Index) >= sizeof(T) && products >= 16 * plan.a_entries;
    const int64_t longest = smaller(products / (2 * block_count()), Windows::most_products());
    for (Tile tile; space.tiles.next(tile);) {
        const auto count = static_cast<int32_t>(tile.products);
        if (tile.fits()) {
            space.stream.seek(tile);
            if (may_share && tile.rows > 1) {
                space.stream.read(space.sorter.keys, count,
                                  SharedTerms<Index, T>(terms, space.sorter));
            } else {
                space.stream.read(space.sorter.keys, count, terms);
            }
        } else if (sieve.most > Windows::most_carried() || tile.products > longest ||
                   !reduce_to_tile(space, tile, terms, sieve)) {
            if (long_rows != nullptr) list_row(tile, plan.rows, long_rows);
            continue;
        }
        space.sort_keys(tile);
        rooms.fill(space, tile, sifted_sums(space, tile, terms, sieve));
    }
}

template <class Index, class T>
NPS_THREADS void largest_of_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                                 In<Index> b_indices, int64_t rows, int64_t a_entries,
                                 int64_t columns, Out<uint32_t> fault, In<T> a_data, In<T> b_data,
                                 Out<Index> starts, Out<Index> indices, Out<T> data,
                                 Out<int64_t> long_rows, int64_t k, uint64_t threshold,
                                 Shared<uint8_t> memory) {
    sift_tiles<Index, T>({a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault},
                         a_data, b_data, KeepsLargest<Index, T>{{k, threshold}, k},
                         {starts, indices, data}, long_rows, {memory});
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
        shared.take<uint8_t>(kValueBytesPerThread<Index, T> * threads));
}

template <class Index, class T>
NPS_THREADS void unmasked_of_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                                  In<Index> b_indices, int64_t rows, int64_t a_entries,
                                  int64_t columns, Out<uint32_t> fault, In<T> a_data, In<T> b_data,
                                  Out<Index> starts, Out<Index> indices, Out<T> data,
                                  Out<int64_t> long_rows, In<Index> mask_indptr,
                                  In<Index> mask_indices, int64_t mask_entries,
                                  Shared<uint8_t> memory) {
    sift_tiles<Index, T>({a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault},
                         a_data, b_data,
                         KeepsUnmasked<Index, T>{{mask_indptr, mask_indices, mask_entries}},
                         {starts, indices, data}, long_rows, {memory});
}

template <class Index, class T>
NPS_ENTRY void sift_unmasked(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets,
                             In<Index> sources, In<Index> b_indices, int64_t rows,
                             int64_t a_entries, int64_t columns, Out<uint32_t> fault, In<T> a_data,
                             In<T> b_data, Out<Index> starts, Out<Index> indices, Out<T> data,
                             Out<int64_t> long_rows, In<Index> mask_indptr, In<Index> mask_indices,
                             int64_t mask_entries) {
    SharedMemory shared;
    asc_vf_call<unmasked_of_rows<Index, T>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        a_data, b_data, starts, indices, data, long_rows, mask_indptr, mask_indices, mask_entries,
        shared.take<uint8_t>(kValueBytesPerThread<Index, T> * threads));
}

}  // namespace nps::sparse_product
