// Grouping by key without atomics: number the keys, sort them with their numbers, and gather. An
// item is one element of a kernel's result.
#pragma once

#include "kernels/common/structure/tile.h"

namespace nps {

// A key outside [0, limit) is reported as `fault`, and stands as 0 for the launches that follow.
template <class Key, class Index>
struct NumberKeys {
    static constexpr const char* name = "number_keys";

    NPS_DEVICE static Fault body(int64_t k, In<Key> keys, int64_t limit, Fault fault,
                                 Out<Index> copies, Out<Index> numbers) {
        const Key key = load(keys, k);
        store(copies, k, static_cast<Index>(within(key, limit) ? key : 0));
        store(numbers, k, static_cast<Index>(k));
        return within(key, limit) ? Fault::none : fault;
    }
};

// The indptr of a single segment.
template <class Index>
struct SpanAll {
    static constexpr const char* name = "span_all";

    NPS_DEVICE static Fault body(int64_t i, int64_t entries, Out<Index> indptr) {
        store(indptr, i, static_cast<Index>(i * entries));
        return Fault::none;
    }
};

template <class Index>
struct FindKeyStarts {
    static constexpr const char* name = "find_key_starts";

    NPS_DEVICE static Fault body(int64_t key, In<Index> sorted, int64_t entries,
                                 Out<Index> indptr) {
        store(indptr, key, static_cast<Index>(first_at_least<Index>(sorted, {0, entries}, key)));
        return Fault::none;
    }
};

template <class Index>
struct SegmentLengths {
    static constexpr const char* name = "segment_lengths";

    NPS_DEVICE static Fault body(int64_t row, In<Index> indptr, Out<Index> lengths) {
        store(lengths, row, subtract(load(indptr, row + 1), load(indptr, row)));
        return Fault::none;
    }
};

template <class Index, class Word>
struct Permute {
    static constexpr const char* name = "permute";

    NPS_DEVICE static Fault body(int64_t k, In<Index> order, In<Word> source, int64_t size,
                                 Fault fault, Out<Word> out) {
        const Index from = load(order, k);
        if (!within(from, size)) return fault;
        store(out, k, load(source, from));
        return Fault::none;
    }
};

}  // namespace nps
