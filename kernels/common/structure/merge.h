// Walks the union of two canonical patterns. An item is a tile of steps, which are the entries of
// both and the rows' ends.
#pragma once

#include "kernels/common/structure/tile.h"
#include "kernels/common/structure/writer.h"

namespace nps {

enum class Combine : int32_t { add, subtract, multiply };

template <class Index>
struct Pattern {
    In<Index> indptr;
    In<Index> indices;
    int64_t entries;
};

// A place in the walk: the row, and the next entry of each matrix.
struct MergeCut {
    int64_t row;
    int64_t a;
    int64_t b;
};

template <class Index>
struct StepsBeforeRowOfBoth {
    In<Index> a;
    In<Index> b;
    NPS_DEVICE int64_t operator()(int64_t row) const {
        return add(StepsBeforeRow<Index>{a}(row), static_cast<int64_t>(load(b, row)));
    }
};

// Entries with the same index stay on one side of the cut. A broken indptr gives a negative row.
template <class Index>
NPS_DEVICE MergeCut cut_union(int64_t step, Pattern<Index> a, Pattern<Index> b, int64_t rows) {
    if (step == 0) return {0, 0, 0};
    if (step == rows + a.entries + b.entries) return {rows, a.entries, b.entries};
    if (rows == 0) return {-1, 0, 0};
    const int64_t row =
        last_start_at_most(StepsBeforeRowOfBoth<Index>{a.indptr, b.indptr}, rows, step);
    const Segment in_a = load_segment<Index>(a.indptr, row);
    const Segment in_b = load_segment<Index>(b.indptr, row);
    const int64_t sum = step - row;
    if (!within(in_a, a.entries) || !within(in_b, b.entries) || sum < in_a.begin + in_b.begin ||
        sum > in_a.end + in_b.end) {
        return {-1, 0, 0};
    }
    int64_t low = larger(in_a.begin, sum - in_b.end), high = smaller(in_a.end, sum - in_b.begin);
    while (low < high) {
        const int64_t middle = low + ((high - low) >> 1);
        if (load(a.indices, middle) <= load(b.indices, sum - middle - 1)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const int64_t q = sum - low;
    const bool splits_pair =
        low > in_a.begin && q < in_b.end && load(a.indices, low - 1) == load(b.indices, q);
    return {row, low, q + splits_pair};
}

struct MergeTile {
    MergeCut from;
    MergeCut to;
};

template <class Index>
NPS_DEVICE MergeTile find_merge_tile(int64_t i, int64_t tiles, Pattern<Index> a, Pattern<Index> b,
                                     int64_t rows) {
    const Segment steps = share(i, tiles, rows + a.entries + b.entries);
    return {cut_union(steps.begin, a, b, rows), cut_union(steps.end, a, b, rows)};
}

// Without a branch for the types that matter, since which side holds an index is unpredictable.
template <class T>
NPS_DEVICE T or_zero(bool present, T value) {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
        return bit_cast<T>(bit_cast<Bits>(value) & (Bits{0} - present));
    } else {
        return present ? value : zero<T>();
    }
}

// Calls sink.put(index, a's value, b's value, in both) for each index in the tile's part of the
// union, and sink.close_row(row) at each row's end. Products need the union too: inf times zero is
// NaN.
template <class Index, class T, class Sink>
NPS_DEVICE Fault walk_union(MergeTile tile, Pattern<Index> a, In<T> a_data, Pattern<Index> b,
                            In<T> b_data, int64_t rows, Sink& sink) {
    if (tile.from.row < 0 || tile.from.row > tile.to.row || load(a.indptr, 0) != 0 ||
        load(b.indptr, 0) != 0) {
        return Fault::bad_indptr;
    }
    int64_t p = tile.from.a, q = tile.from.b, last_lengths = -1, last_lead = 0;
    for (int64_t row = tile.from.row; row <= tile.to.row && row < rows; ++row) {
        const bool closes = row < tile.to.row;
        const int64_t a_end = closes ? load(a.indptr, row + 1) : tile.to.a;
        const int64_t b_end = closes ? load(b.indptr, row + 1) : tile.to.b;
        if (a_end < p || a_end > tile.to.a || b_end < q || b_end > tile.to.b) {
            return closes ? Fault::bad_indptr : Fault::changed;
        }
        // Equal patterns are common, and here no step waits for the comparison before it.
        for (const int64_t end = smaller(a_end, p + b_end - q); p < end; ++p, ++q) {
            const Index index = load(a.indices, p);
            if (index != load(b.indices, q)) break;
            sink.put(index, load(a_data, p), load(b_data, q), true);
        }
        // A row that starts out like the one before it, as in a stencil, will interleave like it
        // too, and then a CPU's predicted branches beat the arithmetic below.
        if (stores_are_cheap && p < a_end && q < b_end) {
            const int64_t lengths = 64 * (a_end - p) + (b_end - q);
            const int64_t lead = subtract(load(a.indices, p), load(b.indices, q));
            const bool repeats = ((lengths ^ last_lengths) | (lead ^ last_lead)) == 0;
            last_lengths = lengths;
            last_lead = lead;
            while (repeats && p < a_end && q < b_end) {
                const Index in_a = load(a.indices, p), in_b = load(b.indices, q);
                if (in_a == in_b) {
                    sink.put(in_a, load(a_data, p++), load(b_data, q++), true);
                } else if (in_a < in_b) {
                    sink.put(in_a, load(a_data, p++), zero<T>(), false);
                } else {
                    sink.put(in_b, zero<T>(), load(b_data, q++), false);
                }
            }
        }
        while (p < a_end && q < b_end) {
            const Index in_a = load(a.indices, p), in_b = load(b.indices, q);
            const bool from_a = in_a <= in_b, from_b = in_b <= in_a;
            sink.put(smaller(in_a, in_b), or_zero(from_a, load(a_data, p)),
                     or_zero(from_b, load(b_data, q)), from_a & from_b);
            p += from_a;
            q += from_b;
        }
        for (; p < a_end; ++p) sink.put(load(a.indices, p), load(a_data, p), zero<T>(), false);
        for (; q < b_end; ++q) sink.put(load(b.indices, q), zero<T>(), load(b_data, q), false);
        if (closes) sink.close_row(row);
    }
    return p == tile.to.a && q == tile.to.b ? Fault::none : Fault::bad_indptr;
}

template <class T>
NPS_DEVICE T combine(Combine operation, T a, T b) {
    if (operation == Combine::add) return add(a, b);
    return operation == Combine::subtract ? subtract(a, b) : multiply(a, b);
}

template <class Index, class T, class Operation = Combine>
struct CombiningSink {
    // The patterns nearly always tell whether an entry stays. Going by them, with a branch for the
    // exceptions, keeps the arithmetic out of the chain that leads to the next store's address.
    NPS_DEVICE void put(Index index, T a, T b, bool in_both) {
        const T value = combine(operation, a, b);
        const bool should_stay = in_both | (operation != Combine::multiply);
        if (__builtin_expect(is_zero(value) != should_stay, 1)) {
            out.put_if(should_stay, index, value, true);
        } else if (!should_stay) {
            out.put(index, value);
        }
    }

    NPS_DEVICE void close_row(int64_t row) { out.close_row(row); }

    Operation operation;
    Writer<Index, T> out;
};

// Runs twice: with no room, when it only counts, and then to write.
template <class Index, class T>
struct MergeValues {
    static constexpr const char* name = "merge";

    // The counting launch fills `tally` with counts; the second one finds their scan there.
    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, Combine operation, int64_t rows,
                                 In<Index> a_indptr, In<Index> a_indices, In<T> a_data,
                                 int64_t a_entries, In<Index> b_indptr, In<Index> b_indices,
                                 In<T> b_data, int64_t b_entries, bool counting, Out<int64_t> tally,
                                 int64_t total, Out<Index> out_indptr, Out<Index> out_indices,
                                 Out<T> out_data) {
        const Pattern<Index> a{a_indptr, a_indices, a_entries}, b{b_indptr, b_indices, b_entries};
        const Segment room = counting ? Segment{0, 0} : load_room(tally, i, total);
        CombiningSink<Index, T> sink{operation, {room, out_indptr, out_indices, out_data}};
        const MergeTile tile = find_merge_tile(i, tiles, a, b, rows);
        const Fault fault = walk_union<Index, T>(tile, a, a_data, b, b_data, rows, sink);
        if (!counting) return sink.out.finish(i, fault);
        store(tally, i, sink.out.room.begin);
        return fault;
    }
};

template <class Index>
struct CountUnion {
    static constexpr const char* name = "align_count";

    struct Sink {
        NPS_DEVICE void put(Index, Index, Index, bool) { ++count; }
        NPS_DEVICE void close_row(int64_t) {}
        int64_t count;
    };

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, int64_t rows, In<Index> a_indptr,
                                 In<Index> a_indices, int64_t a_entries, In<Index> b_indptr,
                                 In<Index> b_indices, int64_t b_entries, Out<int64_t> counts) {
        const Pattern<Index> a{a_indptr, a_indices, a_entries}, b{b_indptr, b_indices, b_entries};
        const MergeTile tile = find_merge_tile(i, tiles, a, b, rows);
        Sink sink{0};
        const Fault fault = walk_union<Index, Index>(tile, a, a_indices, b, b_indices, rows, sink);
        store(counts, i, sink.count);
        return fault;
    }
};

template <class Index, class Word>
struct AlignValues {
    static constexpr const char* name = "align_fill";

    struct Sink {
        NPS_DEVICE void put(Index index, Word a, Word b, bool) {
            if (out.room.begin < out.room.end) store(second, out.room.begin, b);
            out.put(index, a);
        }
        NPS_DEVICE void close_row(int64_t row) { out.close_row(row); }
        Writer<Index, Word> out;
        Out<Word> second;
    };

    NPS_DEVICE static Fault body(int64_t i, int64_t tiles, int64_t rows, In<Index> a_indptr,
                                 In<Index> a_indices, In<Word> a_data, int64_t a_entries,
                                 In<Index> b_indptr, In<Index> b_indices, In<Word> b_data,
                                 int64_t b_entries, In<int64_t> offsets, int64_t total,
                                 Out<Index> out_indptr, Out<Index> out_indices, Out<Word> out_a,
                                 Out<Word> out_b) {
        const Pattern<Index> a{a_indptr, a_indices, a_entries}, b{b_indptr, b_indices, b_entries};
        const MergeTile tile = find_merge_tile(i, tiles, a, b, rows);
        Sink sink{{load_room(offsets, i, total), out_indptr, out_indices, out_a}, out_b};
        const Fault fault = walk_union<Index, Word>(tile, a, a_data, b, b_data, rows, sink);
        return sink.out.finish(i, fault);
    }
};

}  // namespace nps
