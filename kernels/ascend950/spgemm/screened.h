// The product inside a mask. Each product looks its column up in the mask first, and only those
// that find it fetch a value and are sorted. A core takes a long row a tile of products at a time,
// and only lists one that is too heavy.
#pragma once

#include "kernels/ascend950/spgemm/notes.h"
#include "kernels/ascend950/spgemm/tile_mask.h"

namespace nps::sparse_product {

// Replaces each column that is read by its position in the mask, or by -1.
template <class Index, class T>
struct ScreenedTerms {
    static constexpr bool kShares = false;

    const Terms<T>& terms;
    const TileMask<Index>& mask;
    const Tile& tile;
    Shared<Index> keys;

    NPS_DEVICE void stage(int32_t k, int64_t a_entry) const { terms.stage(k, a_entry); }

    NPS_DEVICE void compute(int32_t slot, int32_t k, int64_t b_entry) const {
        const int64_t position = mask.find(tile.row_of(slot), load(keys, slot));
        store(keys, slot, static_cast<Index>(position));
        if (position >= 0) terms.compute(slot, k, b_entry);
    }

    NPS_DEVICE bool holds(int32_t slot) const { return load(keys, slot) >= 0; }
};

// Sorts those of the next `count` products that are in the mask, and returns their number.
template <class Index, class T>
NPS_DEVICE int32_t sort_screened(Workspace<Index>& space, const Tile& tile, int32_t count,
                                 const Terms<T>& terms, const Mask<Index>& mask) {
    TileSorter<Index>& sorter = space.sorter;
    const Marks& passed = space.runs;
    const TileMask<Index> own(space, tile, mask);
    const ScreenedTerms<Index, T> screened = {terms, own, tile, sorter.keys};
    space.stream.read(sorter.keys, count, screened);
    const int32_t kept = passed.find(screened, count);
    if (kept == 0) return 0;
    for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
        if (!passed.holds(slot)) continue;
        const int32_t to = passed.before(slot);
        store(sorter.spare_keys, to, load(sorter.keys, slot));
        if (tile.rows == 1) continue;
        const Slots row = tile.slots_of(tile.row_of(slot));
        sorter.set_segment(to, {passed.before(row.begin), passed.before(row.end)});
    }
    sorter.swap_keys();
    terms.close_up(passed, 0, count);
    sorter.sort(kept, tile.rows > 1);
    return kept;
}

// `indices` and `data` have the mask's positions, and `data` starts as zeros.
template <class Index, class T>
NPS_THREADS void screen_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                             In<Index> b_indices, int64_t rows, int64_t a_entries, int64_t columns,
                             Out<uint32_t> fault, In<T> a_data, In<T> b_data, In<Index> mask_indptr,
                             Out<Index> indices, Out<T> data, Out<int64_t> long_rows,
                             In<Index> mask_indices, int64_t mask_entries, Shared<uint8_t> memory) {
    const Plan<Index> plan = {a_indptr, offsets,   sources, b_indices,
                              rows,     a_entries, columns, fault};
    Arena arena = {memory};
    const Terms<T> terms(arena, a_data, b_data);
    Workspace<Index> space(arena, plan);
    const TileSorter<Index>& sorter = space.sorter;
    const int64_t half_a_share = plan.products() / (2 * block_count());
    for (Tile tile; space.tiles.next(tile);) {
        if (tile.products > larger(kFewProducts, half_a_share)) {
            list_row(tile, rows, long_rows);
            continue;
        }
        space.stream.seek(tile);
        for (int64_t done = 0; done < tile.products; done += tile_capacity()) {
            const auto count =
                static_cast<int32_t>(smaller<int64_t>(tile_capacity(), tile.products - done));
            const int32_t kept = sort_screened<Index, T>(space, tile, count, terms,
                                                         {mask_indptr, mask_indices, mask_entries});
            for (int32_t slot = thread_rank(); slot < kept; slot += block_size()) {
                if (!sorter.starts_run(slot)) continue;
                const int64_t position = load(sorter.keys, slot);
                const T sum = done > 0 ? load(data, position) : zero<T>();
                store(data, position, terms.add_run(sum, sorter, slot));
                store(indices, position, load(mask_indices, position));
            }
        }
    }
}

template <class Index, class T>
NPS_ENTRY void screen(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                      In<Index> b_indices, int64_t rows, int64_t a_entries, int64_t columns,
                      Out<uint32_t> fault, In<T> a_data, In<T> b_data, In<Index> mask_indptr,
                      Out<Index> indices, Out<T> data, Out<int64_t> long_rows,
                      In<Index> mask_indices, int64_t mask_entries) {
    SharedMemory shared;
    asc_vf_call<screen_rows<Index, T>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        a_data, b_data, mask_indptr, indices, data, long_rows, mask_indices, mask_entries,
        shared.take<uint8_t>(kValueBytesPerThread<Index, T> * threads));
}

}  // namespace nps::sparse_product
