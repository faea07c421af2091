// Written with the host's floating point, to be independent of the kernels' own conversions.
#include "src/sim/half.h"

#include <algorithm>
#include <cmath>

namespace nps::sim {
namespace {

constexpr uint16_t kSign = 0x8000;

template <int kFractionBits>
struct Format {
    static constexpr int kOne = 1 << kFractionBits;
    static constexpr int kInfinity = kSign - kOne;
    static constexpr int kLeastExponent = 2 - kSign / kOne / 2;

    static float widen(uint16_t bits) {
        const int magnitude = bits & ~kSign;
        float value = magnitude == kInfinity ? INFINITY : NAN;
        if (magnitude < kInfinity) {
            const int binade = std::max(magnitude / kOne - 1, 0);
            value = std::ldexp(static_cast<float>(magnitude - binade * kOne),
                               binade + kLeastExponent - kFractionBits);
        }
        return bits & kSign ? -value : value;
    }

    static uint16_t round(float value) {
        const int sign = std::signbit(value) ? kSign : 0;
        if (std::isnan(value)) return sign | kInfinity | kOne / 2;
        if (std::isinf(value)) return sign | kInfinity;
        const int exponent = std::max(std::ilogb(value), kLeastExponent);
        const int steps = std::lrint(std::ldexp(std::fabs(value), kFractionBits - exponent));
        return sign | std::min((exponent - kLeastExponent) * kOne + steps, kInfinity);
    }
};

}  // namespace

float widen(half value) { return Format<10>::widen(value.bits); }
float widen(bfloat16_t value) { return Format<7>::widen(value.bits); }
half round_to_half(float value) { return {Format<10>::round(value)}; }
bfloat16_t round_to_bfloat16(float value) { return {Format<7>::round(value)}; }

}  // namespace nps::sim
