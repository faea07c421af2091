// y = A @ x by scalar code. An item is one element of y, summed in stored order.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::scalar {

template <class Index, class T>
struct MultiplyDense {
    static constexpr const char* name = "spmm";

    NPS_DEVICE static Fault body(int64_t item, In<Index> indptr, In<Index> indices, In<T> data,
                                 int64_t entries, int64_t columns, In<T> x, int64_t width,
                                 Out<T> y) {
        const int64_t row = item / width;
        const int64_t j = item - row * width;
        const Segment segment = load_segment<Index>(indptr, row);
        if (!within(segment, entries)) return Fault::bad_indptr;
        Accumulator<T> sum = zero<Accumulator<T>>();
        for (int64_t p = segment.begin; p < segment.end; ++p) {
            const int64_t column = load(indices, p);
            if (!within(column, columns)) return Fault::bad_index;
            sum = add(sum, multiply(widen(load(data, p)), widen(load(x, column * width + j))));
        }
        store(y, item, narrow<T>(sum));
        return Fault::none;
    }
};

}  // namespace nps::scalar
