// A number of entries as a float, and division by it.
#pragma once

#include "kernels/common/values/convert.h"

namespace nps {

template <class Real>
NPS_DEVICE Real as_real(int64_t count) {
    if constexpr (std::is_same_v<Real, SoftDouble>) {
        return conversion::to_soft_double(count);
    } else {
        return static_cast<Real>(count);
    }
}

template <class T>
NPS_DEVICE T divided_by(T sum, int64_t count) {
    if constexpr (is_complex<T>) {
        return {divided_by(sum.real, count), divided_by(sum.imag, count)};
    } else {
        return sum / as_real<T>(count);
    }
}

}  // namespace nps
