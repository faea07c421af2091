// The stable sort of segments. The entries are cut into tiles, whatever the segments, and each tile
// is sorted by segment and key. Then neighbouring groups of 1, 2, 4... tiles merge the one segment
// that crosses between them. An item is a core, and tiles are dealt to the cores in turn.
#pragma once

#include "kernels/ascend910b/vector/prefix_sums.h"
#include "kernels/ascend910b/vector/row_starts.h"
#include "kernels/ascend910b/vector/tile_sorter.h"

namespace nps::vec {

NPS_DEVICE Segment overlap(Segment a, Segment b) {
    const int64_t begin = larger(a.begin, b.begin);
    return {begin, larger(begin, smaller(a.end, b.end))};
}

template <class Index>
struct CheckSegments {
    static constexpr const char* name = "sort_check";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t rows, In<Index> indptr,
                                 int64_t base, int64_t entries, Out<int32_t> is_broken) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        RowStarts<Index> starts(ub, indptr, rows, base);
        if (starts.are_valid(span_of(item, span, rows), entries)) return Fault::none;
        store(is_broken, 0, int32_t{1});
        return Fault::bad_indptr;
    }
};

// Also leaves in `crossings` the two ends of the segment that crosses into each tile.
template <class Index>
struct SortTiles {
    static constexpr const char* name = "sort_tiles";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int32_t tile, int32_t width,
                                 int64_t size, In<int32_t> is_broken, In<Index> indptr,
                                 int64_t rows, int64_t base, Out<Index> keys, Out<uint8_t> values,
                                 Out<int64_t> crossings) {
        if (load(is_broken, 0) != 0) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        RowStarts<Index> starts(ub, indptr, rows, base);
        TileSorter<Index> sorter(ub, tile, width);
        const PrefixSums segments(ub, tile);
        const Segment used = overlap(starts.used(), {0, size});

        sorter.prefetch(keys, values, {overlap(span_of(core, tile, size), used), {0, 0}});
        for (int64_t item = core; item * tile < size; item += cores) {
            const Segment own = overlap(span_of(item, tile, size), used);
            const Segment next = overlap(span_of(item + cores, tile, size), used);
            sorter.advance();
            sorter.prefetch(keys, values, {next, {0, 0}});

            const Segment new_rows = {starts.first_from(own.begin + 1), starts.first_from(own.end)};
            Segment crossing = {0, 0};
            if (own.begin < own.end && new_rows.begin > 0) {
                crossing = {starts.start(new_rows.begin - 1), starts.start(new_rows.begin)};
            }
            store(crossings, 2 * item, crossing.begin);
            store(crossings, 2 * item + 1, crossing.end);
            if (own.begin == own.end) continue;

            const int32_t count = length_of(own);
            const int64_t last_segment = smaller<int64_t>(new_rows.end - new_rows.begin, count - 1);
            fill(segments.values(), 0, count);
            if (last_segment > 0) {
                starts.mark(segments.values(), own, new_rows, 1);
                segments.accumulate(sorter.places(), sorter.scratch(), count);
            }
            sorter.sort(segments.values(), bits_for(larger<int64_t>(last_segment, 0)));
            sorter.send(keys, values, own.begin);
        }
        return Fault::none;
    }
};

// The merges of one level, at which groups of `group` tiles are sorted already.
struct MergeLevel {
    // One tile's share of the merge of `whole`, whose second run starts at `middle`.
    struct Share {
        int64_t item;
        Segment own;
        Segment whole;
        int64_t middle;
    };

    In<int64_t> crossings;
    int64_t cores;
    int64_t tile;
    int64_t group;
    int64_t size;

    // The first share of a core from tile `item` on; `own` is empty if there is none.
    NPS_DEVICE Share share_from(int64_t item) const {
        for (; item * tile < size; item += cores) {
            const int64_t second = item / (2 * group) * (2 * group) + group, middle = second * tile;
            if (middle >= size) break;
            const Segment reach = {middle - group * tile, smaller(middle + group * tile, size)};
            const Segment whole = overlap(load_segment<int64_t>(crossings, 2 * second), reach);
            if (whole.begin >= middle || whole.end <= middle) continue;
            const Segment own = overlap(whole, span_of(item, tile, size));
            if (own.begin < own.end) return {item, own, whole, middle};
        }
        return {item, {0, 0}, {0, 0}, 0};
    }
};

template <class Index>
struct MergeTiles {
    static constexpr const char* name = "sort_merge";
    using Share = MergeLevel::Share;

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int32_t tile, int32_t width,
                                 int64_t size, In<int32_t> is_broken, In<int64_t> crossings,
                                 int64_t group, In<Index> keys, In<uint8_t> values,
                                 Out<Index> merged_keys, Out<uint8_t> merged_values) {
        if (load(is_broken, 0) != 0) return Fault::none;
        const MergeLevel level = {crossings, cores, tile, group, size};
        Share share = level.share_from(core);
        if (share.own.begin == share.own.end) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        TileSorter<Index> sorter(ub, tile, width);
        sorter.prefetch(keys, values, runs_of(keys, share));
        while (share.own.begin < share.own.end) {
            const Share next = level.share_from(share.item + cores);
            sorter.advance();
            sorter.prefetch(keys, values, runs_of(keys, next));
            sorter.merge();
            sorter.send(merged_keys, merged_values, share.own.begin);
            share = next;
        }
        return Fault::none;
    }

    // The entries that the merge puts at `share.own`. The left run is empty only if both are.
    NPS_DEVICE static Runs runs_of(In<Index> keys, const Share& share) {
        const int64_t count = length_of(share.own);
        const int64_t first = left_end(keys, share, share.own.begin, share.whole);
        const int64_t past = left_end(keys, share, share.own.end, {first, first + count});
        const int64_t first_right = share.own.begin + share.middle - first;
        const Segment right = {first_right, first_right + count - (past - first)};
        return first < past ? Runs{{first, past}, right} : Runs{right, {0, 0}};
    }

    // Where, within `bounds`, the left run stands when the merge has reached `position`.
    NPS_DEVICE static int64_t left_end(In<Index> keys, const Share& share, int64_t position,
                                       Segment bounds) {
        const int64_t sum = position + share.middle;
        int64_t low = larger(bounds.begin, sum - share.whole.end);
        for (int64_t high = smaller(bounds.end, smaller(share.middle, position)); low < high;) {
            const int64_t probe = (low + high) / 2;
            if (load(keys, sum - probe - 1) < load(keys, probe)) {
                high = probe;
            } else {
                low = probe + 1;
            }
        }
        return low;
    }
};

// Puts back what MergeTiles has merged.
struct ReturnTiles {
    static constexpr const char* name = "sort_return";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int32_t tile, int32_t width,
                                 int64_t size, In<int32_t> is_broken, In<int64_t> crossings,
                                 int64_t group, int32_t key_width, In<uint8_t> merged_keys,
                                 In<uint8_t> merged_values, Out<uint8_t> keys,
                                 Out<uint8_t> values) {
        if (load(is_broken, 0) != 0) return Fault::none;
        const MergeLevel level = {crossings, cores, tile, group, size};
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Tile<uint8_t> key_bytes = ub.take<uint8_t>(tile * key_width);
        const Tile<uint8_t> value_bytes = ub.take<uint8_t>(tile * width);
        for (auto share = level.share_from(core); share.own.begin < share.own.end;
             share = level.share_from(share.item + cores)) {
            relay(keys, merged_keys, share.own, key_width, key_bytes);
            relay(values, merged_values, share.own, width, value_bytes);
        }
        return Fault::none;
    }

    // The next copy in, which is to the other tile, overlaps this copy out.
    NPS_DEVICE static void relay(Out<uint8_t> to, In<uint8_t> from, Segment range, int32_t width,
                                 const Tile<uint8_t>& through) {
        copy_in<uint8_t>(through, from + range.begin * width, length_of(range) * width);
        order<Event::MTE3_MTE2>();
        order<Event::MTE2_MTE3>();
        copy_out<uint8_t>(to + range.begin * width, through, length_of(range) * width);
    }
};

}  // namespace nps::vec
