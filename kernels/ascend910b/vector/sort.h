// The stable sort of segments. The entries are cut into tiles, whatever the segments, and each tile
// is sorted by segment and key. Then a segment that lies in several tiles merges its parts in
// groups of 1, 4, 16..., back and forth between its place and scratch. An item is a core, and tiles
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
    if (segment.begin >= segment.end) return 0;
    return (bits_for((segment.end - 1) / tile - segment.begin / tile) + kWayBits - 1) / kWayBits;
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

        sorter.prefetch(keys, values, {{overlap(span_of(core, tile, size), used)}});
        for (int64_t item = core; item * tile < size; item += cores) {
            const Segment own = overlap(span_of(item, tile, size), used);
            const Segment next = overlap(span_of(item + cores, tile, size), used);
            sorter.advance();
            sorter.prefetch(keys, values, {{next}});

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
    // A tile's share of the merge of `whole`, whose runs are cut every `pitch` entries from
    // `origin`.
    struct Share {
        int64_t number;  // twice the tile's, and one more for its last segment
        Segment own;
        Segment whole;
        int64_t origin;
        int64_t pitch;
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
            const int64_t first = segment.begin / tile, group = int64_t{1} << (kWayBits * level);
            if (level >= levels || (first == item) != (number % 2 == 1)) continue;
            const int64_t begin = (item - (item - first) % (kWays * group)) * tile;
            const Segment whole = overlap(segment, {begin, begin + kWays * group * tile});
            return {number,       overlap(whole, span_of(item, tile, size)),
                    whole,        begin,
                    group * tile, (levels - level) % 2 == 1};
        }
        return {number, {0, 0}, {0, 0}, 0, 0, false};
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
        for (Share share = {0, {0, 0}, {0, 0}, 0, 0, false};;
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

    // The entries that the merge puts at `share.own`.
    NPS_DEVICE static Runs runs_of(In<Index> keys, const Share& share) {
        Runs rest;
        for (int32_t k = 0; k < kWays; ++k) {
            const int64_t begin = share.origin + k * share.pitch;
            rest.at[k] = overlap(share.whole, {begin, begin + share.pitch});
        }
        drop_least(keys, rest, share.own.begin - share.whole.begin);
        if (share.own.end == share.whole.end) return rest;
        Runs own = rest;
        drop_least(keys, rest, length_of(share.own));
        for (int32_t k = 0; k < kWays; ++k) own.at[k].end = rest.at[k].begin;
        return own;
    }

    // Drops the first `count` entries of the merge from the runs, which have that many. Of the
    // runs' next `step` entries, those that end lowest have at most step - 1 of each other run
    // before them. So they can go while more than ways * (step - 1) are to go, and then some run
    // does have `step` left, whatever the keys are.
    NPS_DEVICE static void drop_least(In<Index> keys, Runs& runs, int64_t count) {
        int32_t ways = 0;
        for (int32_t k = 0; k < kWays; ++k) ways += runs.at[k].begin < runs.at[k].end;
        for (int64_t step = int64_t{1} << bits_for(count); count > 0; step /= 2) {
            Index lasts[kWays] = {};
            for (int32_t moved = -1; count > ways * (step - 1); count -= step) {
                int32_t least = -1;
                for (int32_t k = 0; k < kWays; ++k) {
                    const int64_t last = runs.at[k].begin + step - 1;
                    if (last >= runs.at[k].end) continue;
                    if (moved < 0 || moved == k) lasts[k] = load(keys, last);
                    if (least < 0 || lasts[k] < lasts[least]) least = k;
                }
                runs.at[least].begin += step;
                moved = least;
            }
        }
    }
};

}  // namespace nps::vec
