// The stable sort of segments. The entries are cut into tiles, whatever the segments, and each tile
// is sorted by segment and key. Then a segment that lies in several tiles merges its parts in
// groups of 1, 2, 4..., back and forth between its place and scratch. An item is a core, and tiles
// are dealt to the cores in turn. The kernels do nothing unless `flag` holds `sorts_if`.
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

// How many merges a segment needs.
NPS_DEVICE int32_t levels_of(Segment segment, int64_t tile) {
    return segment.begin < segment.end ? bits_for((segment.end - 1) / tile - segment.begin / tile)
                                       : 0;
}

// Also leaves in `crossings` the two ends of the segment that each tile begins with. An odd number
// of merges must start from scratch to end in place.
template <class Index>
struct SortTiles {
    static constexpr const char* name = "sort_tiles";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int32_t tile, int32_t width,
                                 int64_t size, In<int32_t> flag, int32_t sorts_if, Out<Index> keys,
                                 Out<uint8_t> values, Out<Index> scratch_keys,
                                 Out<uint8_t> scratch_values, In<Index> indptr, int64_t rows,
                                 int64_t base, Out<int64_t> crossings) {
        if (load(flag, 0) != sorts_if) return Fault::none;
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
            const Segment last = {starts.start(new_rows.end - 1), starts.start(new_rows.end)};
            if (levels_of(crossing, tile) % 2 == 1 || levels_of(last, tile) % 2 == 1) {
                sorter.send_again(scratch_keys, scratch_values, own.begin);
            }
        }
        return Fault::none;
    }
};

// The merges of one level. A tile has a share in those of its first and of its last segment.
struct MergeLevel {
    // A tile's share of the merge of `whole`, whose second run starts at `middle`.
    struct Share {
        int64_t number;  // twice the tile's, and one more for its last segment
        Segment own;
        Segment whole;
        int64_t middle;
        bool from_scratch;
    };

    In<int64_t> crossings;
    int64_t cores;
    int64_t tile;
    int32_t level;
    int64_t size;

    NPS_DEVICE int64_t after(int64_t number) const {
        return number % 2 == 0 ? number + 1 : number - 1 + 2 * cores;
    }

    // The first share of a core from `number` on; `own` is empty if there is none.
    NPS_DEVICE Share share_from(int64_t number) const {
        for (; number / 2 * tile < size; number = after(number)) {
            const int64_t item = number / 2, entered = item + number % 2;
            if (entered * tile >= size) continue;
            const Segment segment = load_segment<int64_t>(crossings, 2 * entered);
            const int32_t levels = levels_of(segment, tile);
            const int64_t first = segment.begin / tile, group = int64_t{1} << level;
            if (level >= levels || (first == item) != (number % 2 == 1)) continue;
            const int64_t begin = (item - (item - first) % (2 * group)) * tile;
            const Segment whole = overlap(segment, {begin, begin + 2 * group * tile});
            return {number, overlap(whole, span_of(item, tile, size)), whole,
                    smaller(begin + group * tile, whole.end), (levels - level) % 2 == 1};
        }
        return {number, {0, 0}, {0, 0}, 0, false};
    }
};

template <class Index>
struct MergeTiles {
    static constexpr const char* name = "sort_merge";
    using Share = MergeLevel::Share;

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int32_t tile, int32_t width,
                                 int64_t size, In<int32_t> flag, int32_t sorts_if, Out<Index> keys,
                                 Out<uint8_t> values, Out<Index> scratch_keys,
                                 Out<uint8_t> scratch_values, In<int64_t> crossings,
                                 int32_t depth) {
        if (load(flag, 0) != sorts_if) return Fault::none;
        const MergeLevel level = {crossings, cores, tile, depth, size};
        Share next = level.share_from(2 * core);
        if (next.own.begin == next.own.end) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        TileSorter<Index> sorter(ub, tile, width);
        // No segment is read and written in the same array, so its keys may go through the cache.
        for (Share share = {0, {0, 0}, {0, 0}, 0, false};;
             next = level.share_from(level.after(next.number))) {
            const In<Index> source = next.from_scratch ? scratch_keys : keys;
            sorter.prefetch(source, next.from_scratch ? scratch_values : values,
                            runs_of(source, next));
            if (share.own.begin < share.own.end) {
                sorter.merge();
                sorter.send(share.from_scratch ? keys : scratch_keys,
                            share.from_scratch ? values : scratch_values, share.own.begin);
            }
            share = next;
            if (share.own.begin == share.own.end) return Fault::none;
            sorter.advance();
        }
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

}  // namespace nps::vec
