// Adds up each run of equal indices in a row, from left to right. A run belongs to the tile that
// holds its first entry. An item is a core's span of the steps.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/pieces.h"
#include "kernels/ascend910b/vector/structure/packed.h"

namespace nps::vec {

// Replaces each run's first value, in `sums`, by its sum. A lone value keeps its bits.
struct RunSums {
    template <class T>
    NPS_DEVICE void run() const {
        int32_t summed = 1;
        if constexpr (has_vector_arithmetic<T>) summed = add_in_rounds<T>();
        mark_longer(summed);
        const Ints left = space.spare(0);
        const int32_t count = space.mask.compress(left, space.places, runs);
        for (int32_t k = 0; k < count; ++k) add_one_run<T>(left.GetValue(k) / 4, {0, 0});
        if (beyond.begin < beyond.end) add_one_run<T>(runs - 1, beyond);
        order<Event::S_V>();
    }

    // Round j adds the j-th value of every run. It stops when scalar code would be quicker, and
    // returns the length up to which runs are summed.
    template <class T>
    NPS_DEVICE int32_t add_in_rounds() const {
        if (!repays_a_round(1)) return 1;
        const Ints at = space.spare(0);
        const Floats terms = view<float>(space.spare(1));
        Floats from = view<float>(values);
        if constexpr (is_float16<T>) {
            from = totals[space.room];
            cast(from, view<Part<T>>(values), AscendC::RoundMode::CAST_NONE, size);
        }
        int32_t length = 0;
        do {
            plus_scalar(at, firsts, 4 * length, runs);
            least(at, at, lasts, runs);
            if constexpr (is_complex<T>) shift_left(at, at, 1, runs);
            for (int32_t part = 0; part < kParts<T>; ++part) {
                const Floats total = totals[part * space.room];
                gather(length == 0 ? total : terms, from, at, runs, 4 * part);
                if (length == 0) continue;
                plus(terms, total, terms, runs);
                space.mask.take_marked(total, terms, runs);
            }
        } while (repays_a_round(++length));
        if constexpr (is_complex<T>) {
            join_planes(space, view<float>(sums), totals, space.room, runs);
        } else if constexpr (is_float16<T>) {
            cast(view<Part<T>>(terms), totals, AscendC::RoundMode::CAST_RINT, runs);
            mark_longer(1);
            space.mask.take_marked(view<half>(sums), view<half>(terms), runs);
        } else {
            copy(view<int32_t>(sums), view<int32_t>(totals), runs);
        }
        return length;
    }

    NPS_DEVICE bool repays_a_round(int32_t length) const {
        mark_longer(length);
        return space.mask.compress(space.spare(3), firsts, runs) > 16 + runs / 64;
    }

    NPS_DEVICE void mark_longer(int32_t length) const {
        minus(space.spare(2), lasts, firsts, runs);
        space.mask.mark_between(space.spare(2), 4 * length, INT32_MAX, space.spare(3), runs);
    }

    template <class T>
    NPS_DEVICE void add_one_run(int32_t which, Segment rest) const {
        const int32_t first = firsts.GetValue(which) / 4, last = lasts.GetValue(which) / 4;
        Accumulator<T> sum = widen(value_at<T>(values, first));
        for (int32_t i = first + 1; i <= last; ++i) sum = add(sum, widen(value_at<T>(values, i)));
        for (int64_t i = rest.begin; i < rest.end; ++i) {
            sum = add(sum, widen(load(reinterpret_cast<In<T>>(data), i)));
        }
        set_value(sums, which, narrow<T>(sum));
    }

    const Workspace& space;
    Bytes values;
    int32_t size;
    Ints firsts;
    Ints lasts;
    int32_t runs;
    In<uint8_t> data;
    Segment beyond;  // the last run's entries in later tiles
    Floats totals;   // of twice the room
    Bytes sums;
};

// Indices of either width, compared a word at a time.
struct IndexWords {
    NPS_DEVICE bool repeats(int64_t entry) const {
        for (int64_t k = entry * words; k < (entry + 1) * words; ++k) {
            if (load(indices, k) != load(indices, k - words)) return false;
        }
        return true;
    }

    // Sets bits in changes[i] if element i of the tile differs from the one before it.
    NPS_DEVICE void note_changes(const Workspace& space, const Ints& changes, const Ints& tile,
                                 int32_t size) const {
        const Ints at = space.spare(0), word = space.spare(1), before = space.spare(2);
        times_scalar(at, space.places, words, size);
        for (int32_t k = 0; k < words; ++k) {
            gather(word, tile, at, size, 4 * k);
            space.one_back(before, word, size);
            minus(word, word, before, size);
            unite_bits(changes, word, size);
        }
    }

    In<int32_t> indices;
    int32_t words;
};

struct SumDuplicates {
    static constexpr const char* name = "sum_duplicates";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, int32_t index_width,
                                 In<uint8_t> indices, DType dtype, int32_t width, In<uint8_t> data,
                                 Out<int32_t> out_indptr, Out<uint8_t> out_indices,
                                 Out<uint8_t> out_data, Out<int64_t> tallies) {
        if (load(is_broken, 0) != 0) return PackedPart::give_up(tallies, item);
        const Segment own = span_of(item, span, steps);
        const int32_t widest = larger(index_width, width), tile = tile_for(length_of(own), widest);
        const IndexWords words = {reinterpret_cast<In<int32_t>>(indices), index_width / 4};
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Interleaver interleaver(ub, space);
        StagedArrays arrays;
        arrays.add(ub, indices, index_width, space.room);
        arrays.add(ub, data, width, space.room);
        Sender sender(ub, space, widest);
        const Ints firsts = ub.take<int32_t>(space.room), lasts = ub.take<int32_t>(space.room);
        const Floats totals = ub.take<float>(2 * space.room);
        StepTiles tiles(ub, space, indptr, rows, own, tile);
        PackedPart part(out_indptr, tiles.rows().begin, tiles.entries().begin);
        while (tiles.advance()) {
            const Segment entries = tiles.entries();
            const int32_t size = tiles.size();
            int32_t runs = 0;
            if (size > 0) {
                order<Event::V_MTE2>();
                arrays.fetch(0, entries.begin, size);
                const Ints changes = lasts;
                tiles.find_pieces(firsts, interleaver);
                space.one_back(changes, firsts, size);
                minus(changes, firsts, changes, size);
                order<Event::MTE2_V>();
                words.note_changes(space, changes, view<int32_t>(arrays.tile(0)), size);
                const Segment row =
                    load_segment<int32_t>(indptr, larger<int64_t>(tiles.rows().begin - 1, 0));
                if (!is_inside(entries.begin, row) || !words.repeats(entries.begin)) {
                    fill(changes, 1, 1);
                }
                space.mask.mark_equal(changes, 0, size);
                space.mask.invert(size);
                runs = space.mask.compress(firsts, space.places, size);
            }
            if (runs > 0) {
                firsts.SetValue(runs, 4 * size);
                order<Event::S_V>();
                gather(lasts, firsts, space.places, runs, 4);
                plus_scalar(lasts, lasts, -4, runs);
                Segment beyond = {entries.end, entries.end};
                const Segment row =
                    load_segment<int32_t>(indptr, smaller(tiles.rows().end, rows) - 1);
                while (is_inside(beyond.end, row) && words.repeats(beyond.end)) ++beyond.end;

                arrays.send(sender, 0, out_indices, part.end(), firsts, runs);
                space.move(sender.tile(), arrays.tile(1), firsts, runs, width, size);
                run_as_ring(dtype, RunSums{space, arrays.tile(1), size, firsts, lasts, runs, data,
                                           beyond, totals, sender.tile()});
                sender.send(out_data + part.end() * width, runs * width);
            }
            part.close_tile(space, sender, tiles.starts().places(), length_of(tiles.rows()), firsts,
                            runs, size);
        }
        return part.finish(tallies, item);
    }

    // Whether the entry and the one before it are both in the row.
    NPS_DEVICE static bool is_inside(int64_t entry, Segment row) {
        return row.begin < entry && entry < row.end;
    }
};

}  // namespace nps::vec
