// Circular functions and their inverses, in float.
#pragma once

#include "kernels/common/dense/math/real.h"

namespace nps::math {

inline constexpr float pi = 3.14159265f;

// Binary places 64 * word + 1 to 64 * word + 64 of 2 / pi. SIMT code cannot index a table.
NPS_DEVICE uint64_t two_over_pi_word(int32_t word) {
    if (word == 0) return 0xa2f9836e4e441529;
    if (word == 1) return 0xfc2757d1f534ddc0;
    if (word == 2) return 0xdb6295993c439041;
    return word == 3 ? 0xfe5163abdebbc561 : 0;
}

// The 64 binary places of 2 / pi that follow the first `skipped`, which is at least -64.
NPS_DEVICE uint64_t two_over_pi_after(int32_t skipped) {
    const int32_t word = (skipped + 64) / 64 - 1;
    const int32_t shift = skipped & 63;
    return (two_over_pi_word(word) << shift) | (two_over_pi_word(word + 1) >> 1 >> (63 - shift));
}

// quarters * pi / 2 + rest, with rest within pi / 4 of zero.
struct Angle {
    uint32_t quarters;
    float rest;
};

// On integers, and so right for any finite size: the leading places of 2 / pi make only whole
// turns, and are skipped.
NPS_DEVICE_OUTLINED Angle reduce_angle(float size) {
    if (size <= pi / 4) return {0, size};
    const ieee::Unpacked x = ieee::unpack<float>(ieee::magnitude_of(size));
    const uint64_t digits = x.significand >> 39;
    const int32_t skipped = x.exponent - 25;
    const uint64_t turns = digits * two_over_pi_after(skipped) +
                           ieee::multiply_wide(digits, two_over_pi_after(skipped + 64)).high;
    const uint64_t fraction = turns << 2;
    const bool before = (fraction >> 63) != 0;
    constexpr uint64_t quarter_pi = 0xc90fdaa22168c235;
    const uint64_t rest = ieee::multiply_wide(before ? 0 - fraction : fraction, quarter_pi).high;
    return {static_cast<uint32_t>(turns >> 62) + before,
            ieee::pack<float>(before, ieee::normalize(-1, rest | 1))};
}

// sin(|x| + quarters * pi / 2)
NPS_DEVICE_OUTLINED float shifted_sine(float x, uint32_t quarters) {
    if (!is_finite(x)) return ieee::nan<float>();
    const Angle angle = reduce_angle(absolute(x));
    quarters += angle.quarters;
    const float r = angle.rest;
    const float z = r * r;
    float value;
    if (quarters & 1) {
        const float late = -1.0f / 720 + z * (1.0f / 40320 - z * (1.0f / 3628800));
        value = 1.0f + z * (-0.5f + z * (1.0f / 24 + z * late));
    } else {
        const float late = -1.0f / 5040 + z * (1.0f / 362880);
        value = r + r * z * (-1.0f / 6 + z * (1.0f / 120 + z * late));
    }
    return quarters & 2 ? -value : value;
}

NPS_DEVICE float sine(float x) { return shifted_sine(x, ieee::sign_of(x) ? 2 : 0); }

NPS_DEVICE float cosine(float x) { return shifted_sine(x, 1); }

// For x from 0 to 1.
NPS_DEVICE float small_arctangent(float x) {
    const bool turned = x > 0.5f;
    const float t = turned ? (x - 1.0f) / (x + 1.0f) : x;
    const float z = t * t;
    float series = 0.0f;
    for (int32_t odd = 23; odd > 1; odd -= 2)
        series = z * (1.0f / static_cast<float>(odd) - series);
    return (turned ? pi / 4 : 0.0f) + (t - t * series);
}

// C's atan2.
NPS_DEVICE_OUTLINED float angle_of(float y, float x) {
    if (is_nan(x) || is_nan(y)) return ieee::nan<float>();
    const float rise = absolute(y);
    const float run = absolute(x);
    float angle = rise == 0.0f ? 0.0f : pi / 4;
    if (rise < run) angle = small_arctangent(rise / run);
    if (rise > run) angle = pi / 2 - small_arctangent(run / rise);
    return copy_sign(ieee::sign_of(x) ? pi - angle : angle, y);
}

// The other leg of a right triangle whose hypotenuse is 1.
NPS_DEVICE float other_leg(float x) { return ieee::square_root((1.0f - x) * (1.0f + x)); }

}  // namespace nps::math
