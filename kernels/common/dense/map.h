// A ufunc of one or two operands, an item for each element. `operation` is one of `Family`.
#pragma once

#include "kernels/common/dense/families.h"
#include "kernels/common/dense/grid.h"

namespace nps::dense {

template <class T, class Family>
struct Map {
    static constexpr bool decides = std::is_same_v<Family, Decisions>;
    static constexpr const char* name = decides ? "compare" : "map";
    using Result = std::conditional_t<decides, Bool, T>;

    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, Out<Result> out,
                                 int64_t o0, int64_t o1, int64_t o2, In<T> a, int64_t a0,
                                 int64_t a1, int64_t a2, In<T> b, int64_t b0, int64_t b1,
                                 int64_t b2, Operation operation) {
        const Position at = position_of(i, rows, columns);
        const T x = load(a, offset_of(at, a0, a1, a2));
        const T y = operation < first_unary_operation ? load(b, offset_of(at, b0, b1, b2)) : x;
        order_if_in_place(a, out);
        order_if_in_place(b, out);
        store(out, offset_of(at, o0, o1, o2), Family::apply(operation, x, y));
        return Fault::none;
    }
};

}  // namespace nps::dense
