// IEEE 754 binary64 operators on integers: nearest even, with subnormals, Inf and NaN.
#pragma once

#include "kernels/common/values/ieee.h"

namespace nps {
namespace ieee {

using Binary64 = Format<SoftDouble>;

NPS_DEVICE bool unordered(SoftDouble a, SoftDouble b) {
    NPS_INSTRUCTIONS(10);
    return larger(magnitude_of(a), magnitude_of(b)) > Binary64::infinity;
}

// Integers that order as the numbers do, with both zeros alike.
NPS_DEVICE int64_t rank_of(SoftDouble value) {
    const int64_t magnitude = static_cast<int64_t>(magnitude_of(value));
    return sign_of(value) ? -magnitude : magnitude;
}

}  // namespace ieee

NPS_DEVICE bool operator==(SoftDouble a, SoftDouble b) {
    return !ieee::unordered(a, b) && ieee::rank_of(a) == ieee::rank_of(b);
}

NPS_DEVICE bool operator<(SoftDouble a, SoftDouble b) {
    return !ieee::unordered(a, b) && ieee::rank_of(a) < ieee::rank_of(b);
}

NPS_DEVICE bool operator<=(SoftDouble a, SoftDouble b) {
    return !ieee::unordered(a, b) && ieee::rank_of(a) <= ieee::rank_of(b);
}

NPS_DEVICE bool operator!=(SoftDouble a, SoftDouble b) { return !(a == b); }
NPS_DEVICE bool operator>(SoftDouble a, SoftDouble b) { return b < a; }
NPS_DEVICE bool operator>=(SoftDouble a, SoftDouble b) { return b <= a; }

NPS_DEVICE SoftDouble operator-(SoftDouble value) { return {value.bits ^ ieee::Binary64::sign}; }

NPS_DEVICE_OUTLINED SoftDouble operator+(SoftDouble a, SoftDouble b) {
    NPS_INSTRUCTIONS(15);
    using namespace ieee;
    const uint64_t big = larger(magnitude_of(a), magnitude_of(b));
    const uint64_t small = smaller(magnitude_of(a), magnitude_of(b));
    const bool negative = sign_of(big == magnitude_of(a) ? a : b);
    const bool opposed = sign_of(a) != sign_of(b);
    if (big > Binary64::infinity) return nan<SoftDouble>();
    if (opposed && big == small) {
        return big == Binary64::infinity ? nan<SoftDouble>() : zero<SoftDouble>();
    }
    if (big == Binary64::infinity || small == 0) return with_sign<SoftDouble>(negative, big);
    const Unpacked x = unpack<SoftDouble>(big);
    const Unpacked y = unpack<SoftDouble>(small);
    const uint64_t aligned = shift_right_sticky(y.significand, x.exponent - y.exponent);
    const uint64_t sum = opposed ? x.significand - aligned : x.significand + aligned;
    return pack<SoftDouble>(negative, normalize(x.exponent, sum));
}

NPS_DEVICE SoftDouble operator-(SoftDouble a, SoftDouble b) { return a + -b; }

NPS_DEVICE_OUTLINED SoftDouble operator*(SoftDouble a, SoftDouble b) {
    NPS_INSTRUCTIONS(15);
    using namespace ieee;
    const uint64_t big = larger(magnitude_of(a), magnitude_of(b));
    const uint64_t small = smaller(magnitude_of(a), magnitude_of(b));
    const bool negative = sign_of(a) != sign_of(b);
    if (big >= Binary64::infinity) {
        return big > Binary64::infinity || small == 0 ? nan<SoftDouble>()
                                                      : infinity<SoftDouble>(negative);
    }
    if (small == 0) return with_sign<SoftDouble>(negative, 0);
    const Unpacked x = unpack<SoftDouble>(big);
    const Unpacked y = unpack<SoftDouble>(small);
    const Word128 product = multiply_wide(x.significand << 1, y.significand << 1);
    return pack<SoftDouble>(negative,
                            normalize(x.exponent + y.exponent, product.high | (product.low != 0)));
}

NPS_DEVICE_OUTLINED SoftDouble operator/(SoftDouble a, SoftDouble b) {
    using namespace ieee;
    const uint64_t above = magnitude_of(a);
    const uint64_t below = magnitude_of(b);
    const bool negative = sign_of(a) != sign_of(b);
    if (unordered(a, b) || (above == below && (above == 0 || above == Binary64::infinity))) {
        return nan<SoftDouble>();
    }
    if (above == Binary64::infinity || below == 0) return infinity<SoftDouble>(negative);
    if (below == Binary64::infinity || above == 0) return with_sign<SoftDouble>(negative, 0);
    const Unpacked x = unpack<SoftDouble>(above);
    const Unpacked y = unpack<SoftDouble>(below);
    // Long division: beside a 53-bit remainder there is room for 11 bits of quotient a step.
    const uint64_t divisor = y.significand >> 10;
    uint64_t remainder = x.significand >> 10;
    uint64_t quotient = 0;
    for (int step = 0; step < 5; ++step) {
        NPS_INSTRUCTIONS(40);
        remainder <<= 11;
        const uint64_t digit = remainder / divisor;
        remainder -= digit * divisor;
        quotient = (quotient << 11) + digit;
    }
    return pack<SoftDouble>(negative,
                            normalize(x.exponent - y.exponent, (quotient << 7) | (remainder != 0)));
}

}  // namespace nps
