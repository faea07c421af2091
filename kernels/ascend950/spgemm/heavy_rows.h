// The rows of a sparse product that are too heavy for one core. Their terms are written out, sorted
// by digits, summed, and copied into the result. Warps take equal shares of the terms or entries.
#pragma once

#include "kernels/ascend950/warp_rows.h"

namespace nps::sparse_product {

// An item finds the first product of one heavy row, and how many it has.
struct MeasureHeavyRows {
    static constexpr const char* name = "spgemm_measure";

    NPS_DEVICE static Fault body(int64_t i, In<int64_t> rows, In<uint8_t> a_indptr, bool is_wide,
                                 In<int64_t> offsets, int64_t a_entries, Out<int64_t> firsts,
                                 Out<int64_t> lengths) {
        const AnyIndices indptr = {a_indptr, is_wide};
        const int64_t row = load(rows, i);
        const Segment entries = {indptr.at(row), indptr.at(row + 1)};
        if (!within(entries, a_entries)) return Fault::changed;
        const int64_t first = load(offsets, entries.begin);
        store(firsts, i, first);
        store(lengths, i, load(offsets, entries.end) - first);
        return Fault::none;
    }
};

struct RowEndsAfter {
    IndptrRows matrix;
    int64_t entry;

    NPS_DEVICE bool holds(int64_t row) const { return matrix.end_of(row) > entry; }
};

// For a whole warp.
NPS_DEVICE int64_t row_of_entry(const IndptrRows& matrix, int64_t entry) {
    return warp_search(0, matrix.rows - 1, RowEndsAfter{matrix, entry});
}

NPS_DEVICE IndptrRows as_rows(In<int64_t> offsets, int64_t rows) {
    return {{reinterpret_cast<In<uint8_t>>(offsets), true},
            rows,
            load_for_warp<int64_t>(offsets, rows)};
}

// Heavy row h has the terms from starts[h] on, which are the plan's products from firsts[h] on.
// `labels`, which gets each term's h, and `terms` may be null.
template <class T>
NPS_THREADS void write_terms(In<int64_t> starts, In<int64_t> firsts, int64_t rows,
                             In<int64_t> offsets, int64_t a_entries, In<uint8_t> sources,
                             In<uint8_t> b_indices, bool is_wide, In<T> a_data, In<T> b_data,
                             Out<uint8_t> columns, Out<int32_t> labels, Out<Accumulator<T>> terms,
                             Out<uint32_t> fault) {
    using Sum = Accumulator<T>;
    const IndptrRows heavy = as_rows(starts, rows), products = as_rows(offsets, a_entries);
    const Segment own = share(warp_in_grid(), warps_in_grid(), heavy.entries);
    if (own.begin == own.end) return;
    for (int64_t h = row_of_entry(heavy, own.begin), done = own.begin; done < own.end; ++h) {
        const int64_t skip = load_for_warp<int64_t>(firsts, h) - load_for_warp<int64_t>(starts, h);
        const int64_t begin = done + skip;
        done = smaller(load_for_warp<int64_t>(starts, h + 1), own.end);
        const int64_t end = done + skip;
        if (begin == end) continue;
        WarpRows<IndptrRows> walk(products, {row_of_entry(products, begin), begin},
                                  {row_of_entry(products, end - 1), end}, fault);
        while (walk.next()) {
            const int64_t entry = walk.own_row();
            const bool has_products = walk.own_entries().begin < walk.own_entries().end;
            const int64_t own_shift =
                has_products ? AnyIndices{sources, is_wide}.at(entry) - load(offsets, entry) : 0;
            const Sum own_factor =
                has_products && terms != nullptr ? widen(load(a_data, entry)) : zero<Sum>();
            for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
                const int64_t product = first + lane_rank(), to = product - skip;
                const int32_t lane = walk.lane_of(product);
                const int64_t from = product + from_lane(own_shift, lane);
                const Sum factor = from_lane(own_factor, lane);
                if (product >= walk.end) continue;
                store_index(columns, is_wide, to, AnyIndices{b_indices, is_wide}.at(from));
                if (labels != nullptr) store(labels, to, static_cast<int32_t>(h));
                if (terms == nullptr) continue;
                // A sum starts from zero, so even a lone term cannot leave -0.
                store(terms, to, add(zero<Sum>(), multiply(factor, widen(load(b_data, from)))));
            }
        }
    }
}

template <class T>
NPS_ENTRY void expand_heavy(uint32_t threads, In<int64_t> starts, In<int64_t> firsts, int64_t rows,
                            In<int64_t> offsets, int64_t a_entries, In<uint8_t> sources,
                            In<uint8_t> b_indices, bool is_wide, In<T> a_data, In<T> b_data,
                            Out<uint8_t> columns, Out<int32_t> labels, Out<Accumulator<T>> terms,
                            Out<uint32_t> fault) {
    asc_vf_call<write_terms<T>>(dim3(threads), starts, firsts, rows, offsets, a_entries, sources,
                                b_indices, is_wide, a_data, b_data, columns, labels, terms, fault);
}

// An item enters the length of one heavy row among the result's counts.
struct CountHeavyRows {
    static constexpr const char* name = "spgemm_count_heavy";

    NPS_DEVICE static Fault body(int64_t i, In<int64_t> rows, In<int64_t> starts,
                                 Out<uint8_t> counts, bool is_wide) {
        store_index(counts, is_wide, load(rows, i), load(starts, i + 1) - load(starts, i));
        return Fault::none;
    }
};

// Row h of the matrix (starts, columns, sums) becomes row rows[h] of the result. `data` may be
// null.
template <class T>
NPS_THREADS void copy_heavy(In<int64_t> rows, In<int64_t> starts, int64_t count,
                            In<uint8_t> columns, bool columns_are_wide, In<Accumulator<T>> sums,
                            In<uint8_t> indptr, Out<uint8_t> indices, bool is_wide, int64_t entries,
                            Out<T> data, Out<int64_t> zeros, Out<uint32_t> fault) {
    int64_t own_zeros = 0;
    WarpRows<IndptrRows> walk(as_rows(starts, count), fault);
    while (walk.next()) {
        const int64_t h = walk.own_row();
        const int64_t own_shift =
            walk.own_entries().begin < walk.own_entries().end
                ? AnyIndices{indptr, is_wide}.at(load(rows, h)) - load(starts, h)
                : 0;
        for (int64_t first = walk.begin; first < walk.end; first += kWarpSize) {
            const int64_t from = first + lane_rank();
            const int64_t to = from + from_lane(own_shift, walk.lane_of(from));
            if (from >= walk.end) continue;
            if (!within(to, entries)) {
                report(fault, Fault::changed);
                continue;
            }
            store_index(indices, is_wide, to, AnyIndices{columns, columns_are_wide}.at(from));
            if (data == nullptr) continue;
            const T value = narrow<T>(load(sums, from));
            store(data, to, value);
            own_zeros += is_zero(value);
        }
    }
    own_zeros = warp_running_sum(own_zeros);
    if (lane_rank() == kWarpSize - 1 && own_zeros != 0) asc_atomic_add(zeros, own_zeros);
}

template <class T>
NPS_ENTRY void place_heavy(uint32_t threads, In<int64_t> rows, In<int64_t> starts, int64_t count,
                           In<uint8_t> columns, bool columns_are_wide, In<Accumulator<T>> sums,
                           In<uint8_t> indptr, Out<uint8_t> indices, bool is_wide, int64_t entries,
                           Out<T> data, Out<int64_t> zeros, Out<uint32_t> fault) {
    asc_vf_call<copy_heavy<T>>(dim3(threads), rows, starts, count, columns, columns_are_wide, sums,
                               indptr, indices, is_wide, entries, data, zeros, fault);
}

}  // namespace nps::sparse_product
