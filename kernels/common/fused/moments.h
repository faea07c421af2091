// The last step of a mean and variance in two passes, which corrects for the first one's rounding.
#pragma once

#include "kernels/common/fused/counts.h"

namespace nps {

template <class Real>
struct Moments {
    Real mean;
    Real variance;
};

// `drift` and `squares` sum the stored values' deviations from `guess`, and their squares.
template <class Real>
NPS_DEVICE Moments<Real> corrected_moments(Real guess, Real drift, Real squares, int64_t stored,
                                           int64_t length, int64_t divisor) {
    if (stored < length) {
        const Real of_zeros = as_real<Real>(length - stored) * guess;
        drift = drift - of_zeros;
        squares = squares + of_zeros * guess;
    }
    const Real error = divided_by(drift, length), excess = drift * error;
    if (is_nan(excess - excess)) return {guess, divided_by(squares, divisor)};
    return {guess + error, divided_by(maximum(squares - excess, zero<Real>()), divisor)};
}

}  // namespace nps
