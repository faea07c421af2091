// Counts a pattern's flaws, with an item for each tile. Order is judged without walking rows:
// neighbours that fall or repeat are counted over all the entries, and those that straddle the
// start of a row are taken off again.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps::inspection {

// Each item leaves one count of each kind; a count that sums to zero means that all is well.
enum Count : int32_t { bad_indptr, bad_index, unsorted, repeated, first_differs, last_differs };
inline constexpr int64_t kinds = 6;

template <class Index>
struct CountFlaws {
    static constexpr const char* name = "inspect";
    using Unsigned = std::make_unsigned_t<Index>;

    // `limit` is the number of valid indices, at most one past the largest Index.
    NPS_DEVICE static Fault body(int64_t i, int64_t parts, In<Index> indptr, int64_t rows,
                                 In<Index> indices, int64_t entries, Unsigned limit, int64_t base,
                                 Out<int64_t> counts) {
        const Segment used = {subtract<int64_t>(load(indptr, 0), base),
                              subtract<int64_t>(load(indptr, rows), base)};
        Unsigned broken = !within(used, entries), outside = 0, falls = 0, repeats = 0;
        int64_t falls_between_rows = 0, repeats_between_rows = 0;
        if (!broken) {
            const Segment mine = share(i, parts, used.end - used.begin);
            const int64_t end = used.begin + mine.end;
            int64_t p = used.begin + mine.begin;
            if (p == used.begin && p < end) outside += is_outside(load(indices, p++), base, limit);
            for (; p < end; ++p) {
                const Index before = load(indices, p - 1), index = load(indices, p);
                outside += is_outside(index, base, limit);
                falls += before > index;
                repeats += before == index;
            }
            const Segment my_rows = share(i, parts, rows);
            for (int64_t row = my_rows.begin; row < my_rows.end; ++row) {
                const int64_t first = subtract<int64_t>(load(indptr, row), base);
                const int64_t past = subtract<int64_t>(load(indptr, row + 1), base);
                broken |= first > past;
                if (first <= used.begin || first >= used.end) continue;
                const Index before = load(indices, first - 1), index = load(indices, first);
                falls_between_rows += (first < past) & (before > index);
                repeats_between_rows += (first < past) & (before == index);
            }
        }
        const int64_t at = i * kinds;
        store(counts, at + bad_indptr, static_cast<int64_t>(broken));
        store(counts, at + bad_index, static_cast<int64_t>(outside));
        store(counts, at + unsorted, static_cast<int64_t>(falls) - falls_between_rows);
        store(counts, at + repeated, static_cast<int64_t>(repeats) - repeats_between_rows);
        store(counts, at + first_differs, static_cast<int64_t>(used.begin != 0));
        store(counts, at + last_differs, static_cast<int64_t>(used.end != entries));
        return Fault::none;
    }

    NPS_DEVICE static bool is_outside(Index index, int64_t base, Unsigned limit) {
        return static_cast<Unsigned>(index) - static_cast<Unsigned>(base) >= limit;
    }
};

NPS_DEVICE int64_t sum_of_kind(In<int64_t> counts, Segment items, int64_t kind) {
    int64_t sum = 0;
    for (int64_t k = items.begin; k < items.end; ++k) sum += load(counts, k * kinds + kind);
    return sum;
}

// Sums the counts of `items` items into those of `groups` groups.
struct SumFlaws {
    static constexpr const char* name = "inspect_sum";

    NPS_DEVICE static Fault body(int64_t i, int64_t groups, In<int64_t> counts, int64_t items,
                                 Out<int64_t> sums) {
        store(sums, i, sum_of_kind(counts, share(i / kinds, groups, items), i % kinds));
        return Fault::none;
    }
};

// One word with a bit for each kind, so that the host waits only once.
struct PackFlaws {
    static constexpr const char* name = "inspect_pack";

    NPS_DEVICE static Fault body(int64_t, In<int64_t> counts, int64_t items, Out<int64_t> word) {
        int64_t bits = 0;
        for (int64_t kind = 0; kind < kinds; ++kind) {
            if (sum_of_kind(counts, {0, items}, kind) != 0) bits |= int64_t{1} << kind;
        }
        store(word, 0, bits);
        return Fault::none;
    }
};

}  // namespace nps::inspection
