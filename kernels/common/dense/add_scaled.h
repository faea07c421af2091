// out = factor * scaled + other, with two roundings and an item for each element. The factor comes
// as its bytes.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::dense {

template <class T>
struct AddScaled {
    static constexpr const char* name = "add_scaled";

    static NPS_DEVICE Fault body(int64_t i, uint64_t low, uint64_t high, In<T> scaled, In<T> other,
                                 Out<T> out) {
        const union {
            Word128 bytes;
            T value;
        } factor = {{low, high}};
        const T sum = add(multiply(load(scaled, i), factor.value), load(other, i));
        order_if_in_place(scaled, out);
        order_if_in_place(other, out);
        store(out, i, sum);
        return Fault::none;
    }
};

}  // namespace nps::dense
