// The passes of the sparse product. In each, a core walks its rows a tile at a time: it expands
// the products into UB, sorts them by column within each row, and turns each run into one entry.
// Long rows are in the same kernels, so that each launch is balanced as a whole. Heavy ones are
// only listed here, and left to heavy_rows.h.
#pragma once

#include "kernels/ascend950/spgemm/long_pattern.h"
#include "kernels/ascend950/spgemm/notes.h"
#include "kernels/ascend950/spgemm/values.h"

namespace nps::sparse_product {

template <class Index>
NPS_THREADS void count_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                            In<Index> b_indices, int64_t rows, int64_t a_entries, int64_t columns,
                            Out<uint32_t> fault, int64_t most_products, int64_t cores,
                            int64_t heaviest, Out<int64_t> notes, Out<int64_t> heavy_rows,
                            int64_t heavy_room, Out<Index> counts, Shared<uint8_t> memory) {
    const int64_t products = load(offsets, a_entries);
    const Heavy heavy = {most_for_one_core(products, columns, cores), heaviest};
    if (block_rank() == 0 && thread_rank() == 0) {
        store(notes, kProducts, products);
        store(notes, kMostForOneCore, heavy.above);
        store(notes, kHeaviest, heavy.up_to);
    }
    if (products > most_products) {
        const int64_t stride = block_count() * block_size();
        for (int64_t row = block_rank() * block_size() + thread_rank(); row < rows; row += stride) {
            store(counts, row, Index{0});
        }
        return;
    }
    const Plan<Index> plan = {a_indptr, offsets,   sources, b_indices,
                              rows,     a_entries, columns, fault};
    Arena arena = {memory};
    Workspace<Index> space(arena, plan);
    for (Tile tile; space.tiles.next(tile);) {
        const int32_t row = thread_rank();
        int64_t count = 0;
        if (tile.fits()) {
            space.sort_products(tile, NoTerms());
            if (row < tile.rows) count = space.entries_of(tile, row);
        } else if (!heavy.holds(tile.products)) {
            count = LongPattern<Index>(space, tile, nullptr, 0).list();
        } else if (thread_rank() == 0) {
            // The order of the list varies, but no result depends on it.
            const int64_t place = asc_atomic_add(notes + kHeavyRows, int64_t{1});
            if (place < heavy_room) store(heavy_rows, place, tile.first_row);
        }
        if (row < tile.rows) store(counts, tile.first_row + row, static_cast<Index>(count));
    }
}

template <class Index>
NPS_ENTRY void count(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                     In<Index> b_indices, int64_t rows, int64_t a_entries, int64_t columns,
                     Out<uint32_t> fault, int64_t most_products, int64_t cores, int64_t heaviest,
                     Out<int64_t> notes, Out<int64_t> heavy_rows, int64_t heavy_room,
                     Out<Index> counts) {
    SharedMemory shared;
    asc_vf_call<count_rows<Index>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        most_products, cores, heaviest, notes, heavy_rows, heavy_room, counts,
        shared.take<uint8_t>(Workspace<Index>::kBytesPerThread * threads));
}

template <class Index>
struct Result {
    In<Index> indptr;
    Out<Index> indices;
    int64_t entries;
    bool has_indices;  // then they are checked, not written
};

// The entries of the tile's rows, read from indptr by one thread.
template <class Index>
NPS_DEVICE Segment locate(Workspace<Index>& space, const Tile& tile, In<Index> indptr) {
    const Shared<int64_t> bounds = reinterpret_cast<Shared<int64_t>>(space.scratch);
    asc_syncthreads();
    if (thread_rank() < 2) {
        const int64_t bound = load(indptr, tile.first_row + thread_rank() * tile.rows);
        store(bounds, thread_rank(), bound);
    }
    asc_syncthreads();
    return {load(bounds, 0), load(bounds, 1)};
}

// These two return whether the result's pattern agrees, as far as this thread saw.

template <class Index, class AnyValues>
NPS_DEVICE bool fill_tile(Workspace<Index>& space, const Tile& tile, const Result<Index>& result,
                          Segment entries, AnyValues& values) {
    if (space.sort_products(tile, values.terms) != entries.end - entries.begin) return false;
    bool agrees = true;
    if (const int32_t row = thread_rank(); row < tile.rows) {
        const int64_t begin = entries.begin + space.runs.before(tile.slots_of(row).begin);
        agrees = load(result.indptr, tile.first_row + row) == begin;
    }
    for (int32_t slot = thread_rank(); slot < tile.products; slot += block_size()) {
        if (!space.runs.holds(slot)) continue;
        const int64_t entry = entries.begin + space.runs.before(slot);
        const Index column = load(space.sorter.keys, slot);
        if (result.has_indices) {
            agrees &= load(result.indices, entry) == column;
        } else {
            store(result.indices, entry, column);
        }
        values.write_run(space.sorter, slot, entry);
    }
    return agrees;
}

template <class Index, class AnyValues>
NPS_DEVICE bool fill_long_row(Workspace<Index>& space, const Tile& row, const Result<Index>& result,
                              Segment entries, AnyValues& values) {
    const int64_t size = entries.end - entries.begin;
    const bool agrees =
        result.has_indices ||
        LongPattern<Index>(space, row, result.indices + entries.begin, size).list() == size;
    values.template write_long_row<Index>(space, row, result.indices, entries);
    return agrees;
}

template <class Index, class AnyValues>
NPS_DEVICE void fill(Arena& arena, const Plan<Index>& plan, const Result<Index>& result,
                     In<int64_t> notes, AnyValues& values) {
    Workspace<Index> space(arena, plan);
    for (Tile tile; space.tiles.next(tile);) {
        if (!tile.fits() && Heavy::noted_in(notes).holds(tile.products)) continue;
        const Segment entries = locate<Index>(space, tile, result.indptr);
        if (!within(entries, result.entries)) return report(plan.fault, Fault::bad_indptr);
        const bool agrees = tile.fits() ? fill_tile(space, tile, result, entries, values)
                                        : fill_long_row(space, tile, result, entries, values);
        if (!agrees) report(plan.fault, Fault::changed);
    }
}

template <class Index>
NPS_THREADS void fill_pattern_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                                   In<Index> b_indices, int64_t rows, int64_t a_entries,
                                   int64_t columns, Out<uint32_t> fault, In<Index> indptr,
                                   Out<Index> indices, int64_t entries, In<int64_t> notes,
                                   Shared<uint8_t> memory) {
    Arena arena = {memory};
    NoValues values;
    fill<Index>(arena, {a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault},
                {indptr, indices, entries, false}, notes, values);
}

template <class Index>
NPS_ENTRY void fill_pattern(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets,
                            In<Index> sources, In<Index> b_indices, int64_t rows, int64_t a_entries,
                            int64_t columns, Out<uint32_t> fault, In<Index> indptr,
                            Out<Index> indices, int64_t entries, In<int64_t> notes) {
    SharedMemory shared;
    asc_vf_call<fill_pattern_rows<Index>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        indptr, indices, entries, notes,
        shared.take<uint8_t>(Workspace<Index>::kBytesPerThread * threads));
}

template <class Index, class T>
NPS_THREADS void fill_value_rows(In<Index> a_indptr, In<int64_t> offsets, In<Index> sources,
                                 In<Index> b_indices, int64_t rows, int64_t a_entries,
                                 int64_t columns, Out<uint32_t> fault, In<Index> indptr,
                                 Out<Index> indices, int64_t entries, bool has_indices,
                                 In<T> a_data, In<T> b_data, Out<T> data, Out<Accumulator<T>> sums,
                                 Out<int64_t> notes, Shared<uint8_t> memory) {
    Arena arena = {memory};
    Values<T> values = {Terms<T>(arena, a_data, b_data), data, sums, 0};
    fill<Index>(arena, {a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault},
                {indptr, indices, entries, has_indices}, notes, values);
    if (values.zeros != 0) asc_atomic_add(notes + kZeros, values.zeros);
}

template <class Index, class T>
NPS_ENTRY void fill_values(uint32_t threads, In<Index> a_indptr, In<int64_t> offsets,
                           In<Index> sources, In<Index> b_indices, int64_t rows, int64_t a_entries,
                           int64_t columns, Out<uint32_t> fault, In<Index> indptr,
                           Out<Index> indices, int64_t entries, bool has_indices, In<T> a_data,
                           In<T> b_data, Out<T> data, Out<Accumulator<T>> sums,
                           Out<int64_t> notes) {
    SharedMemory shared;
    asc_vf_call<fill_value_rows<Index, T>>(
        dim3(threads), a_indptr, offsets, sources, b_indices, rows, a_entries, columns, fault,
        indptr, indices, entries, has_indices, a_data, b_data, data, sums, notes,
        shared.take<uint8_t>(kValueBytesPerThread<Index, T> * threads));
}

}  // namespace nps::sparse_product
