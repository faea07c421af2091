// Arithmetic on a quantity's three values: the model runs once, with all three sets of constants.
#pragma once

#include <algorithm>

#include "src/backend/kernel_counts.h"

namespace nps {

constexpr Range exactly(double value) { return {value, value, value}; }

constexpr Range operator+(const Range& a, const Range& b) {
    return {a.low + b.low, a.typical + b.typical, a.high + b.high};
}

constexpr Range operator-(const Range& a, const Range& b) {
    return {a.low - b.low, a.typical - b.typical, a.high - b.high};
}

constexpr Range operator*(const Range& a, const Range& b) {
    return {a.low * b.low, a.typical * b.typical, a.high * b.high};
}

constexpr Range operator*(const Range& a, double factor) { return a * exactly(factor); }

constexpr Range operator/(double amount, const Range& rate) {
    return {amount / rate.low, amount / rate.typical, amount / rate.high};
}

constexpr Range& operator+=(Range& a, const Range& b) { return a = a + b; }

constexpr Range later(const Range& a, const Range& b) {
    return {std::max(a.low, b.low), std::max(a.typical, b.typical), std::max(a.high, b.high)};
}

// `share` of the way from one to the other.
constexpr Range between(const Range& from, const Range& to, const Range& share) {
    return from + (to - from) * share;
}

}  // namespace nps
