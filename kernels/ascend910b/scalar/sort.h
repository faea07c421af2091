// The stable sort of segments, for keys of any range. The entries are cut into one span for each
// core, which sorts the parts of segments within it. Then neighbouring groups of spans merge the
// one segment that crosses between them, each core writing its own span. Keys carry their first
// positions, and the values follow at the end.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::scalar {

template <class Index>
struct Entries {
    Out<Index> keys;
    Out<int64_t> origins;

    NPS_DEVICE void put(int64_t at, Index key, int64_t origin) const {
        store(keys, at, key);
        store(origins, at, origin);
    }

    NPS_DEVICE void copy_from(const Entries& source, Segment range) const {
        for (int64_t at = range.begin; at < range.end; ++at) {
            put(at, load(source.keys, at), load(source.origins, at));
        }
    }

    // Fills `range` with the first entries of the merge of two sorted runs.
    NPS_DEVICE void merge_from(const Entries& source, Segment left, Segment right,
                               Segment range) const {
        for (int64_t at = range.begin; at < range.end; ++at) {
            const bool from_right = left.begin == left.end ||
                                    (right.begin < right.end && load(source.keys, right.begin) <
                                                                    load(source.keys, left.begin));
            const int64_t from = from_right ? right.begin++ : left.begin++;
            put(at, load(source.keys, from), load(source.origins, from));
        }
    }
};

// An indptr that CheckSegments has passed.
template <class Index>
struct Segments {
    In<Index> indptr;
    int64_t rows;
    int64_t base;

    NPS_DEVICE int64_t start(int64_t row) const { return load(indptr, row) - base; }

    // The first row that ends after `position`, or `rows`.
    NPS_DEVICE int64_t row_at(int64_t position) const {
        int64_t low = 0;
        for (int64_t high = rows; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (start(middle + 1) > position) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    NPS_DEVICE Segment part_within(int64_t row, Segment range) const {
        return {larger(start(row), range.begin), smaller(start(row + 1), range.end)};
    }
};

template <class Index>
struct CheckSegments {
    static constexpr const char* name = "sort_check";

    NPS_DEVICE static Fault body(int64_t row, In<Index> indptr, int64_t base, int64_t entries,
                                 Out<int32_t> is_broken) {
        const Segment stored = load_segment<Index>(indptr, row);
        if (within({subtract(stored.begin, base), subtract(stored.end, base)}, entries)) {
            return Fault::none;
        }
        store(is_broken, 0, int32_t{1});
        return Fault::bad_indptr;
    }
};

template <class Index>
struct SortSpans {
    static constexpr const char* name = "sort_spans";

    NPS_DEVICE static Fault body(int64_t item, In<Index> indptr, int64_t rows, int64_t base,
                                 int64_t size, int64_t span, In<int32_t> is_broken, Out<Index> keys,
                                 Out<int64_t> origins, Out<Index> spare_keys,
                                 Out<int64_t> spare_origins) {
        const Segment own = {item * span, smaller(size, (item + 1) * span)};
        for (int64_t at = own.begin; at < own.end; ++at) store(origins, at, at);
        if (load(is_broken, 0) != 0) return Fault::none;
        const Segments<Index> segments = {indptr, rows, base};
        for (int64_t row = segments.row_at(own.begin); row < rows && segments.start(row) < own.end;
             ++row) {
            sort({keys, origins}, {spare_keys, spare_origins}, segments.part_within(row, own));
        }
        return Fault::none;
    }

    NPS_DEVICE static void sort(const Entries<Index>& entries, const Entries<Index>& spare,
                                Segment part) {
        int64_t at = part.begin + 1;
        while (at < part.end && load(entries.keys, at - 1) <= load(entries.keys, at)) ++at;
        if (at >= part.end) return;

        bool in_spare = false;
        for (int64_t width = 1; width < part.end - part.begin; width *= 2, in_spare = !in_spare) {
            for (int64_t begin = part.begin; begin < part.end; begin += 2 * width) {
                const int64_t middle = smaller(begin + width, part.end);
                const int64_t end = smaller(middle + width, part.end);
                (in_spare ? entries : spare)
                    .merge_from(in_spare ? spare : entries, {begin, middle}, {middle, end},
                                {begin, end});
            }
        }
        if (in_spare) entries.copy_from(spare, part);
    }
};

// Groups of `width` entries are sorted within each segment. One launch merges pairs of them into
// the spare arrays, and a second `copies_back`.
template <class Index>
struct MergeSpans {
    static constexpr const char* name = "sort_merge";

    NPS_DEVICE static Fault body(int64_t item, In<Index> indptr, int64_t rows, int64_t base,
                                 int64_t span, int64_t width, In<int32_t> is_broken,
                                 Out<Index> keys, Out<int64_t> origins, Out<Index> spare_keys,
                                 Out<int64_t> spare_origins, bool copies_back) {
        if (load(is_broken, 0) != 0) return Fault::none;
        const Segments<Index> segments = {indptr, rows, base};
        const int64_t middle = item * span / (2 * width) * (2 * width) + width;
        const int64_t row = segments.row_at(middle);
        if (row == rows || segments.start(row) >= middle) return Fault::none;
        const Segment whole = segments.part_within(row, {middle - width, middle + width});
        const Segment own = segments.part_within(row, {item * span, (item + 1) * span});
        if (own.begin >= own.end) return Fault::none;

        const Entries<Index> entries = {keys, origins}, spare = {spare_keys, spare_origins};
        if (copies_back) {
            entries.copy_from(spare, own);
            return Fault::none;
        }
        // The merge's entries before this core's come from left[.. low) and right[.. sum - low).
        const int64_t sum = own.begin + middle;
        int64_t low = larger(whole.begin, sum - whole.end);
        for (int64_t high = smaller(middle, own.begin); low < high;) {
            const int64_t probe = (low + high) / 2;
            if (load(keys, sum - probe - 1) < load(keys, probe)) {
                high = probe;
            } else {
                low = probe + 1;
            }
        }
        spare.merge_from(entries, {low, middle}, {sum - low, whole.end}, own);
        return Fault::none;
    }
};

template <class Word>
struct FollowKeys {
    static constexpr const char* name = "sort_values";

    NPS_DEVICE static Fault body(int64_t i, In<int64_t> origins, In<Word> before, Out<Word> data) {
        const int64_t origin = load(origins, i);
        if (origin != i) store(data, i, load(before, origin));
        return Fault::none;
    }
};

}  // namespace nps::scalar
