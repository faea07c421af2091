// Counts a pattern's flaws as inspection::CountFlaws does, for valid indices that end before
// INT32_MAX. An item is a core, with an equal share of the rows and one of the entries.
#pragma once

#include "kernels/ascend910b/vector/row_starts.h"
#include "kernels/common/structure/inspect.h"

namespace nps::vec {

template <class Index>
struct CountFlaws {
    static constexpr const char* name = "inspect";

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, int32_t base, int32_t largest,
                                 Out<int64_t> counts) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        RowStarts<Index> starts(ub, indptr, rows, base);
        const Segment used = starts.used();
        const bool broken =
            !within(used, entries) || !starts.are_valid(share(part, parts, rows), entries);
        const Segment own = share(part, parts, broken ? 0 : used.end - used.begin);
        const int64_t first = broken ? 0 : used.begin;

        InputTiles<Index> input(ub, indices, {first + own.begin, first + own.end});
        const Mask mask(ub, kTile);
        const Ints narrow = ub.take<int32_t>(kTile), scratch = ub.take<int32_t>(kTile);
        const Ints before = ub.take<int32_t>(kTile), one_back = take_places(ub, kTile);
        plus_scalar(one_back, one_back, -4, kTile);
        at_least(one_back, one_back, 0, kTile);

        int64_t outside = 0, falls = 0, repeats = 0;
        Segment tile_rows = {0, starts.first_from(first + own.begin)};
        while (input.advance()) {
            const int32_t count = input.size();
            const Segment range = input.range();
            const Ints current = narrowed(input.tile(), narrow, count);
            gather(before, current, one_back, count);
            outside += count - mask.count_between(current, base, largest, scratch, count);
            if (range.begin > 0) before.SetValue(0, saturated(load(indices, range.begin - 1)));
            tile_rows = {tile_rows.end, starts.first_from(range.end)};
            starts.mark(before, range, tile_rows, INT32_MIN);

            mask.mark_equal(before, current, count);
            repeats += mask.compress(scratch, current, count);
            greatest(before, before, current, count);
            mask.mark_equal(before, current, count);
            falls += count - mask.compress(scratch, current, count);
        }
        const Out<int64_t> found = counts + part * inspection::kinds;
        store(found, inspection::bad_indptr, static_cast<int64_t>(broken));
        store(found, inspection::bad_index, outside);
        store(found, inspection::unsorted, falls);
        store(found, inspection::repeated, repeats);
        store(found, inspection::first_differs, static_cast<int64_t>(used.begin != 0));
        store(found, inspection::last_differs, static_cast<int64_t>(used.end != entries));
        return Fault::none;
    }

    NPS_DEVICE static int32_t saturated(int64_t index) {
        return static_cast<int32_t>(larger<int64_t>(INT32_MIN, smaller<int64_t>(index, INT32_MAX)));
    }
};

}  // namespace nps::vec
