// A sparse matrix times a dense one. A warp's lanes spread first across the columns of x, then
// along a row's entries, then over rows. Partial sums meet in a fixed tree of shuffles.
#pragma once

#include "kernels/ascend950/block.h"
#include "kernels/common/values/values.h"

namespace nps::dense_product {

// A row with more entries than this for each of its lanes is left to the whole warp.
inline constexpr int32_t kMostPerLane = 16;

template <class T>
NPS_DEVICE T exchange(T value, int32_t distance) {
    if constexpr (is_complex<T>) {
        return {exchange(value.real, distance), exchange(value.imag, distance)};
    } else if constexpr (!std::is_arithmetic_v<T>) {
        return {exchange(value.bits, distance)};
    } else if constexpr (sizeof(T) < sizeof(int32_t)) {
        return static_cast<T>(asc_shfl_xor(static_cast<int32_t>(value), distance));
    } else {
        return asc_shfl_xor(value, distance);
    }
}

// `size` neighbouring lanes that work on one row, in `across` columns; both are powers of two.
struct Team {
    int32_t across;
    int32_t size;

    NPS_DEVICE int32_t column() const { return lane_rank() & (across - 1); }
    NPS_DEVICE int32_t part() const { return (lane_rank() & (size - 1)) / across; }
    NPS_DEVICE int32_t parts() const { return size / across; }

    template <class Sum>
    NPS_DEVICE Sum total(Sum sum) const {
        for (int32_t distance = across; distance < size; distance *= 2) {
            sum = add(sum, exchange(sum, distance));
        }
        return sum;
    }
};

// One row, or one chunk of entries, in the `across` columns from `first_column`.
struct Task {
    int64_t line;
    int64_t first_column;
};

template <class Index, class T>
struct Operands {
    using Sum = Accumulator<T>;

    In<Index> indices;
    In<T> data;
    int64_t columns;
    In<T> x;
    int64_t width;
    int32_t across;
    Out<uint32_t> fault;

    NPS_DEVICE int64_t tasks_per_line() const { return (width + across - 1) / across; }

    NPS_DEVICE Task task(int64_t number) const {
        if (width <= across) return {number, 0};
        const int64_t line = number / tasks_per_line();
        return {line, (number - line * tasks_per_line()) * across};
    }

    // This lane's part of the product of some entries with column `j` of x.
    NPS_DEVICE Sum multiply_part(Segment entries, Team team, int64_t j) const {
        Sum sum = zero<Sum>();
        if (j >= width) return sum;
        const int32_t step = team.parts();
        for (int64_t p = entries.begin + team.part(); p < entries.end; p += step) {
            const int64_t column = load(indices, p);
            if (!within(column, columns)) {
                report(fault, Fault::bad_index);
                break;
            }
            sum = add(sum, multiply(widen(load(data, p)), widen(load(x, column * width + j))));
        }
        return sum;
    }
};

// A row longer than a chunk is multiplied chunk by chunk, on many cores. Two such rows can meet in
// a chunk: one that holds its first entry, and one that starts later. Each has a line of sums.
NPS_DEVICE int64_t line_of_sums(Segment row, int64_t chunk, int64_t chunk_size) {
    return 2 * chunk + (row.begin > chunk * chunk_size);
}

template <class Index>
struct RowEndsAfter {
    In<Index> indptr;
    int64_t entry;

    NPS_DEVICE bool holds(int64_t row) const { return load(indptr, row + 1) > entry; }
};

template <class Index, class T>
NPS_THREADS void sum_chunks(In<Index> indptr, int64_t rows, In<Index> indices, In<T> data,
                            int64_t entries, int64_t columns, In<T> x, int64_t width,
                            int32_t across, int64_t chunk_size, Out<Accumulator<T>> sums,
                            Out<uint32_t> fault) {
    const Operands<Index, T> operands = {indices, data, columns, x, width, across, fault};
    const Team warp = {across, kWarpSize};
    const int64_t tasks = 2 * ((entries + chunk_size - 1) / chunk_size) * operands.tasks_per_line();
    const int64_t stride = block_count() * warp_count();
    for (int64_t i = warp_rank() * block_count() + block_rank(); i < tasks; i += stride) {
        const Task task = operands.task(i);
        const int64_t chunk = task.line >> 1;
        const Segment range = {chunk * chunk_size, smaller((chunk + 1) * chunk_size, entries)};
        const int64_t entry = (task.line & 1) == 0 ? range.begin : range.end - 1;
        const int64_t found = warp_search(0, rows - 1, RowEndsAfter<Index>{indptr, entry});
        const Segment row = load_segment<Index>(indptr, found);
        if (!within(row, entries) || row.end - row.begin <= chunk_size) continue;
        if (line_of_sums(row, chunk, chunk_size) != task.line) continue;

        const Segment shared = {larger(row.begin, range.begin), smaller(row.end, range.end)};
        const int64_t j = task.first_column + warp.column();
        const Accumulator<T> sum = warp.total(operands.multiply_part(shared, warp, j));
        if (j < width && warp.part() == 0) store(sums, task.line * width + j, sum);
    }
}

template <class Index, class T>
NPS_ENTRY void long_rows(uint32_t threads, In<Index> indptr, int64_t rows, In<Index> indices,
                         In<T> data, int64_t entries, int64_t columns, In<T> x, int64_t width,
                         int32_t across, int64_t chunk_size, Out<Accumulator<T>> sums,
                         Out<uint32_t> fault) {
    asc_vf_call<sum_chunks<Index, T>>(dim3(threads), indptr, rows, indices, data, entries, columns,
                                      x, width, across, chunk_size, sums, fault);
}

// This lane's part of what long_rows left for column `j` of a row.
template <class Sum>
NPS_DEVICE Sum add_chunks(In<Sum> sums, int64_t width, int64_t chunk_size, Segment row, Team team,
                          int64_t j) {
    Sum sum = zero<Sum>();
    if (j >= width) return sum;
    for (int64_t chunk = row.begin / chunk_size + team.part(); chunk * chunk_size < row.end;
         chunk += team.parts()) {
        sum = add(sum, load(sums, line_of_sums(row, chunk, chunk_size) * width + j));
    }
    return sum;
}

template <class Index, class T>
struct RowWriter {
    Operands<Index, T> operands;
    int64_t chunk_size;
    In<Accumulator<T>> sums;
    Out<T> y;

    // The whole warp calls this together. A team with nothing to write has a task past x's columns.
    NPS_DEVICE void write(Task task, Segment row, Team team) const {
        const int64_t width = operands.width;
        const int64_t j = task.first_column + team.column();
        const Accumulator<T> sum =
            team.total(row.end - row.begin > chunk_size
                           ? add_chunks<Accumulator<T>>(sums, width, chunk_size, row, team, j)
                           : operands.multiply_part(row, team, j));
        if (j < width && team.part() == 0) store(y, task.line * width + j, narrow<T>(sum));
    }
};

template <class Index, class T>
NPS_THREADS void sum_rows(In<Index> indptr, int64_t rows, In<Index> indices, In<T> data,
                          int64_t entries, int64_t columns, In<T> x, int64_t width, int32_t across,
                          int32_t team_size, int64_t chunk_size, In<Accumulator<T>> sums, Out<T> y,
                          Out<uint32_t> fault) {
    const RowWriter<Index, T> writer = {
        {indices, data, columns, x, width, across, fault}, chunk_size, sums, y};
    const Team team = {across, team_size};
    const Task idle = {0, width};
    const int32_t teams = kWarpSize / team_size;
    const int64_t tasks = rows * writer.operands.tasks_per_line();
    const int64_t stride = block_count() * warp_count() * teams;
    for (int64_t first = (block_rank() * warp_count() + warp_rank()) * teams; first < tasks;
         first += stride) {
        const int64_t own = first + lane_rank() / team_size;
        const Task task = own < tasks ? writer.operands.task(own) : idle;
        Segment row = own < tasks ? load_segment<Index>(indptr, task.line) : Segment{0, 0};
        if (!within(row, entries)) {
            report(fault, Fault::bad_indptr);
            row = {0, 0};
        }
        const bool too_long = teams > 1 && row.end - row.begin > kMostPerLane * team.parts();
        writer.write(too_long ? idle : task, row, team);
        if (teams == 1) continue;

        uint32_t leaders = asc_ballot(too_long && (lane_rank() & (team_size - 1)) == 0);
        for (; leaders != 0; leaders &= leaders - 1) {
            const int32_t leader = __ffs(static_cast<int32_t>(leaders)) - 1;
            writer.write(writer.operands.task(first + leader / team_size),
                         {asc_shfl(row.begin, leader), asc_shfl(row.end, leader)},
                         {across, kWarpSize});
        }
    }
}

template <class Index, class T>
NPS_ENTRY void all_rows(uint32_t threads, In<Index> indptr, int64_t rows, In<Index> indices,
                        In<T> data, int64_t entries, int64_t columns, In<T> x, int64_t width,
                        int32_t across, int32_t team_size, int64_t chunk_size,
                        In<Accumulator<T>> sums, Out<T> y, Out<uint32_t> fault) {
    asc_vf_call<sum_rows<Index, T>>(dim3(threads), indptr, rows, indices, data, entries, columns, x,
                                    width, across, team_size, chunk_size, sums, y, fault);
}

}  // namespace nps::dense_product
