// Kernels that find positions, or use them along the middle axis of an (outer, length, inner)
// array. An item is one position or element, or one run of a mask.
#pragma once

#include "kernels/common/dense/grid.h"

namespace nps::dense {

// Negative positions count from the end.
template <class Index>
struct ResolvePositions {
    static constexpr const char* name = "resolve_positions";

    static NPS_DEVICE Fault body(int64_t i, In<Index> positions, int64_t length, Out<int64_t> out) {
        const int64_t given = load(positions, i);
        const int64_t position = given < 0 ? given + length : given;
        store(out, i, position);
        return within(position, length) ? Fault::none : Fault::bad_selection;
    }
};

template <class Word>
struct Gather {
    static constexpr const char* name = "gather";

    static NPS_DEVICE Fault body(int64_t i, In<Word> source, int64_t length, int64_t inner,
                                 In<int64_t> positions, int64_t count, Out<Word> out) {
        const Position at = position_of(i, count, inner);
        const int64_t from = load(positions, at.row);
        if (!within(from, length)) return Fault::bad_selection;
        store(out, i, load(source, (at.plane * length + from) * inner + at.column));
        return Fault::none;
    }
};

// Of equal neighbours in `positions`, only the last writes.
template <class Word>
struct Scatter {
    static constexpr const char* name = "scatter";

    static NPS_DEVICE Fault body(int64_t i, Out<Word> out, int64_t length, int64_t inner,
                                 In<int64_t> positions, int64_t count, In<Word> values, int64_t v0,
                                 int64_t v1, int64_t v2) {
        const Position at = position_of(i, count, inner);
        const int64_t to = load(positions, at.row);
        if (!within(to, length)) return Fault::bad_selection;
        if (at.row + 1 == count || load(positions, at.row + 1) != to) {
            const Word word = load(values, offset_of(at, v0, v1, v2));
            finish_accesses();  // an earlier item may have had the same position
            store(out, (at.plane * length + to) * inner + at.column, word);
        }
        return Fault::none;
    }
};

inline constexpr int64_t mask_run = 32;

struct CountTrue {
    static constexpr const char* name = "count_true";

    static NPS_DEVICE Fault body(int64_t run, In<Bool> mask, int64_t size, Out<int32_t> counts) {
        int32_t count = 0;
        for (int64_t k = run * mask_run; k < smaller(size, (run + 1) * mask_run); ++k) {
            count += !is_zero(load(mask, k));
        }
        store(counts, run, count);
        return Fault::none;
    }
};

struct ListTrue {
    static constexpr const char* name = "list_true";

    static NPS_DEVICE Fault body(int64_t run, In<Bool> mask, int64_t size, In<int64_t> offsets,
                                 int64_t total, Out<int64_t> out) {
        Segment room = load_segment(offsets, run);
        if (!within(room, total)) return Fault::changed;
        for (int64_t k = run * mask_run; k < smaller(size, (run + 1) * mask_run); ++k) {
            if (is_zero(load(mask, k))) continue;
            if (room.begin == room.end) return Fault::changed;
            store(out, room.begin++, k);
        }
        return room.begin == room.end ? Fault::none : Fault::changed;
    }
};

// NumPy's sort order, in which NaN comes last.
template <class T>
NPS_DEVICE bool sorts_before(T a, T b) {
    return less(a, b) || (is_nan(b) && !is_nan(a));
}

template <class T>
struct SearchSorted {
    static constexpr const char* name = "searchsorted";

    static NPS_DEVICE Fault body(int64_t i, In<T> sorted, int64_t size, In<T> values, bool right,
                                 Out<int64_t> out) {
        const T value = load(values, i);
        int64_t low = 0;
        int64_t high = size;
        while (low < high) {
            const int64_t middle = low + ((high - low) >> 1);
            const T probe = load(sorted, middle);
            if (right ? !sorts_before(value, probe) : sorts_before(probe, value)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        store(out, i, low);
        return Fault::none;
    }
};

}  // namespace nps::dense
