// Makes or moves values, with an item for each element. Word is any type as wide as the dtype.
#pragma once

#include "kernels/common/dense/grid.h"

namespace nps::dense {

template <class Word>
struct Fill {
    static constexpr const char* name = "fill";

    // `low` and `high` hold the bytes of the value.
    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, Out<Word> out,
                                 int64_t o0, int64_t o1, int64_t o2, uint64_t low, uint64_t high) {
        const int64_t to = offset_of(position_of(i, rows, columns), o0, o1, o2);
        if constexpr (is_integer<Word>) {
            store(out, to, static_cast<Word>(low));
        } else {
            store(out, to, Word128{low, high});
        }
        return Fault::none;
    }
};

template <class Index>
struct Iota {
    static constexpr const char* name = "iota";

    static NPS_DEVICE Fault body(int64_t i, int64_t start, int64_t step, Out<Index> out) {
        store(out, i, static_cast<Index>(add(start, multiply(i, step))));
        return Fault::none;
    }
};

template <class Word>
struct Copy {
    static constexpr const char* name = "copy";

    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, Out<Word> out,
                                 int64_t o0, int64_t o1, int64_t o2, In<Word> source, int64_t s0,
                                 int64_t s1, int64_t s2) {
        const Position at = position_of(i, rows, columns);
        const Word word = load(source, offset_of(at, s0, s1, s2));
        order_if_in_place(source, out);
        store(out, offset_of(at, o0, o1, o2), word);
        return Fault::none;
    }
};

template <class Word>
struct CopyWhere {
    static constexpr const char* name = "copy_where";

    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, Out<Word> out,
                                 int64_t o0, int64_t o1, int64_t o2, In<Word> source, int64_t s0,
                                 int64_t s1, int64_t s2, In<Bool> mask, int64_t m0, int64_t m1,
                                 int64_t m2) {
        const Position at = position_of(i, rows, columns);
        if (!is_zero(load(mask, offset_of(at, m0, m1, m2)))) {
            const Word word = load(source, offset_of(at, s0, s1, s2));
            order_if_in_place(source, out);
            order_if_in_place(mask, out);
            store(out, offset_of(at, o0, o1, o2), word);
        }
        return Fault::none;
    }
};

}  // namespace nps::dense
