// Writes an item's part of a compressed result, within the room that a counting launch gave it.
#pragma once

#include "kernels/common/values/values.h"

namespace nps {

#ifdef NPS_ASCEND_VALUES
inline constexpr bool stores_are_cheap = false;
#else
inline constexpr bool stores_are_cheap = true;
#endif

// Only a hint, so any i will do.
template <class T>
NPS_DEVICE void expect_to_read([[maybe_unused]] In<T> array, [[maybe_unused]] int64_t i) {
#ifndef NPS_ASCEND_VALUES
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(array) + i * sizeof(T)));
#endif
}

template <int64_t Length, class T>
NPS_DEVICE void copy_run(In<T> from, Out<T> to) {
#ifdef NPS_ASCEND_VALUES
    for (int64_t k = 0; k < Length; ++k) store(to, k, load(from, k));
#else
    __builtin_memcpy(to, from, Length * sizeof(T));
#endif
}

// The output positions that a counting launch set aside for item i. If they make no sense, a room
// in which nothing fits and which no count matches.
NPS_DEVICE Segment load_room(In<int64_t> offsets, int64_t i, int64_t total) {
    const Segment room = load_segment<int64_t>(offsets, i);
    return within(room, total) ? room : Segment{0, -1};
}

// Appends entries to one item's room in a compressed result. Past the room's end it only counts.
template <class Index, class T>
struct Writer {
    NPS_DEVICE void put(Index index, T value) { put_if(true, index, value, false); }

    // A store that the next entry overwrites costs a CPU less than a branch that it cannot predict.
    NPS_DEVICE void put_if(bool keep, Index index, T value, bool unpredictable) {
        if (((stores_are_cheap && unpredictable) | keep) && room.begin < room.end) {
            store(indices, room.begin, index);
            store(data, room.begin, value);
        }
        room.begin += keep;
    }

    // Whether enough of the candidates will be kept to defeat branch prediction.
    NPS_DEVICE bool keeps_many_of(Segment candidates) const {
        return (room.end - room.begin) * 32 > candidates.end - candidates.begin;
    }

    NPS_DEVICE void close_row(int64_t row) {
        store(indptr, row + 1, static_cast<Index>(room.begin));
    }

    NPS_DEVICE Fault finish(int64_t i, Fault so_far) {
        if (i == 0) store(indptr, 0, Index{0});
        return so_far == Fault::none && room.begin != room.end ? Fault::changed : so_far;
    }

    Segment room;
    Out<Index> indptr;
    Out<Index> indices;
    Out<T> data;
};

}  // namespace nps
