// Complex division, roots and powers, with NumPy's results at zero, Inf and NaN.
#pragma once

#include "kernels/common/dense/math/real.h"

namespace nps::math {

// Smith's method: dividing through by b's larger part keeps intermediate values in range.
template <class Real>
NPS_DEVICE_OUTLINED Complex<Real> quotient(Complex<Real> a, Complex<Real> b) {
    if (is_zero(b)) return {a.real / zero<Real>(), a.imag / zero<Real>()};
    if (absolute(b.real) >= absolute(b.imag)) {
        const Real ratio = b.imag / b.real;
        const Real factor = one<Real>() / (b.real + b.imag * ratio);
        return {(a.real + a.imag * ratio) * factor, (a.imag - a.real * ratio) * factor};
    }
    const Real ratio = b.real / b.imag;
    const Real factor = one<Real>() / (b.imag + b.real * ratio);
    return {(a.real * ratio + a.imag) * factor, (a.imag * ratio - a.real) * factor};
}

template <class Real>
NPS_DEVICE Complex<Real> reciprocal(Complex<Real> z) {
    if (is_zero(z)) return {ieee::nan<Real>(), ieee::nan<Real>()};
    return quotient<Real>({one<Real>(), zero<Real>()}, z);
}

// z / |z|
template <class Real>
NPS_DEVICE Complex<Real> direction(Complex<Real> z) {
    if (is_zero(z)) return zero<Complex<Real>>();
    const bool along_real = is_infinite(z.real);
    const bool along_imag = is_infinite(z.imag);
    if (along_real && !along_imag) return {copy_sign(one<Real>(), z.real), zero<Real>()};
    if (along_imag && !along_real) return {zero<Real>(), copy_sign(one<Real>(), z.imag)};
    const Real length = hypotenuse(z.real, z.imag);
    return {z.real / length, z.imag / length};
}

template <class Real>
NPS_DEVICE Complex<Real> principal_root(Complex<Real> z) {
    if (is_infinite(z.imag)) return {ieee::infinity<Real>(), z.imag};
    if (is_zero(z)) return {zero<Real>(), z.imag};
    // Scaling by an even power of two keeps the sum below clear of overflow and of subnormals.
    const bool large = larger(absolute(z.real), absolute(z.imag)) > one<Real>();
    const int32_t shift = large ? -1 : ieee::Format<Real>::fraction_bits;
    const Real x = absolute(z.real) * power_of_two<Real>(2 * shift);
    const Real y = z.imag * power_of_two<Real>(2 * shift);
    const Real major = ieee::square_root(halve(x + hypotenuse(x, y))) * power_of_two<Real>(-shift);
    const Real minor = absolute(z.imag) / (major + major);
    if (ieee::sign_of(z.real)) return {minor, copy_sign(major, z.imag)};
    return {major, copy_sign(minor, z.imag)};
}

template <class Real>
NPS_DEVICE Complex<Real> whole_power(Complex<Real> z, int64_t exponent) {
    const Complex<Real> unit = {one<Real>(), zero<Real>()};
    if (exponent == 0) return unit;
    if (is_zero(z)) return exponent > 0 ? zero<Complex<Real>>() : reciprocal(z);
    uint64_t rest =
        exponent < 0 ? 0 - static_cast<uint64_t>(exponent) : static_cast<uint64_t>(exponent);
    // Starting from a power of z, not from 1, keeps Inf times the zero in 1 + 0i out of it.
    for (; (rest & 1) == 0; rest >>= 1) z = multiply(z, z);
    Complex<Real> product = z;
    while (rest >>= 1) {
        z = multiply(z, z);
        if (rest & 1) product = multiply(product, z);
    }
    return exponent < 0 ? quotient(unit, product) : product;
}

}  // namespace nps::math
