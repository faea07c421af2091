// The packed rank-1 update by scalar code. An item is columns j and n - 1 - j, which hold n + 1
// elements together whatever j is.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::scalar {

template <class T>
struct UpdateColumns {
    static constexpr const char* name = "spr";

    NPS_DEVICE static Fault body(int64_t item, int64_t n, In<T> alpha, In<T> x, int64_t first,
                                 int64_t step, Out<T> ap, bool lower) {
        const Accumulator<T> scale = widen(load(alpha, 0));
        if (is_zero(scale)) return Fault::none;
        update(item, n, scale, x + first, step, ap, lower);
        if (n - 1 - item != item) update(n - 1 - item, n, scale, x + first, step, ap, lower);
        return Fault::none;
    }

    NPS_DEVICE static void update(int64_t j, int64_t n, Accumulator<T> scale, In<T> v, int64_t step,
                                  Out<T> ap, bool lower) {
        // As in the reference BLAS, so that an Inf elsewhere in x leaves this column alone.
        const Accumulator<T> own = widen(load(v, j * step));
        if (is_zero(own)) return;
        const Accumulator<T> factor = multiply(scale, own);
        int64_t at = lower ? j * n - j * (j - 1) / 2 : j * (j + 1) / 2;
        for (int64_t i = lower ? j : 0; i < (lower ? n : j + 1); ++i, ++at) {
            const Accumulator<T> term = multiply(widen(load(v, i * step)), factor);
            store(ap, at, narrow<T>(add(widen(load(ap, at)), term)));
        }
    }
};

}  // namespace nps::scalar
