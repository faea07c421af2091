// Holds the software floating point to the host's hardware, bit for bit (any NaN for a NaN).
// Usage: soft_double_test PAIRS. Prints each of the first mismatches, then the number of checks.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <vector>

#include "kernels/common/values/convert.h"

namespace {

using nps::bit_cast;
using nps::convert;
using nps::SoftDouble;

long checks = 0;
long failures = 0;

void expect(bool holds, const char* operation, double a, double b = 0) {
    ++checks;
    if (!holds && ++failures <= 20) std::printf("wrong %s for %a, %a\n", operation, a, b);
}

bool same(double got, double want) {
    return std::isnan(want) ? std::isnan(got) : bit_cast<uint64_t>(got) == bit_cast<uint64_t>(want);
}

bool same(SoftDouble got, double want) { return same(bit_cast<double>(got), want); }

// Rounds with the hardware, by adding a number whose last place is that of the result.
double nearest_half(double value) {
    const double magnitude = std::fabs(value);
    if (!(magnitude < 65520)) return value * INFINITY;
    const double shifter = std::ldexp(1.0, std::ilogb(std::fmax(magnitude, 0x1p-14)) + 42);
    return std::copysign((magnitude + shifter) - shifter, value);
}

template <class Integer>
void check_truncation(double value) {
    using Limits = std::numeric_limits<Integer>;
    const double whole = std::trunc(value);
    if (!(whole >= Limits::min() && whole < std::ldexp(1.0, Limits::digits))) return;
    expect(convert<Integer>(bit_cast<SoftDouble>(value)) == static_cast<Integer>(value),
           "cast to integer", value);
}

template <class Integer>
void check_from_integer(uint64_t bits) {
    const auto value = static_cast<Integer>(bits);
    const auto want = static_cast<double>(value);
    expect(same(convert<SoftDouble>(value), want), "cast from integer", want);
    expect(same(convert<float>(value), static_cast<float>(value)), "integer to float", want);
}

template <class... Integers>
void check_integer_casts(double value, uint64_t bits) {
    (check_truncation<Integers>(value), ...);
    (check_from_integer<Integers>(bits), ...);
}

template <class Real>
int comparisons(Real a, Real b) {
    return (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 | (a >= b) << 5;
}

void check_pair(double a, double b) {
    const auto x = bit_cast<SoftDouble>(a);
    const auto y = bit_cast<SoftDouble>(b);
    expect(same(x + y, a + b), "add", a, b);
    expect(same(x - y, a - b), "subtract", a, b);
    expect(same(x * y, a * b), "multiply", a, b);
    expect(same(x / y, a / b), "divide", a, b);
    expect(comparisons(x, y) == comparisons(a, b), "comparison", a, b);
    expect(same(nps::ieee::square_root(x), std::sqrt(a)), "sqrt", a);

    const auto single = static_cast<float>(a);
    expect(same(convert<float>(x), single), "cast to float", a);
    expect(same(convert<SoftDouble>(single), single), "cast from float", single);
    expect(same(nps::widen(convert<nps::Half>(x)), nearest_half(a)), "cast to half", a);
    expect(same(nps::widen(convert<nps::Half>(single)), nearest_half(single)), "float to half", a);
    check_integer_casts<int8_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
        a, x.bits >> (y.bits % 64));
}

void check_edges() {
    const uint64_t fields[] = {0,    1,    2,    52,   53,   54,   511,  512,  873,
                               874,  896,  897,  970,  998,  999,  1008, 1009, 1022,
                               1023, 1024, 1038, 1039, 1054, 1075, 1076, 1085, 1086,
                               1087, 1150, 1151, 1535, 2045, 2046, 2047};
    constexpr uint64_t top = uint64_t{1} << 52;
    const uint64_t fractions[] = {
        0,       1,           2,       3,       1 << 28,           3 << 28,
        top / 2, top / 2 + 1, top - 2, top - 1, top - (top >> 11), top >> 11};
    std::vector<double> edges;
    for (uint64_t field : fields) {
        for (uint64_t fraction : fractions) {
            edges.push_back(bit_cast<double>(field << 52 | fraction));
            edges.push_back(-edges.back());
        }
    }
    for (double a : edges) {
        for (double b : edges) check_pair(a, b);
    }
}

// Uniform bits would almost never cancel, tie or underflow, so fractions often end in a run of
// equal bits and exponents are often related.
double draw(std::mt19937_64& random, uint64_t field) {
    const uint64_t choice = random();
    const uint64_t run = (uint64_t{1} << (choice >> 8) % 53) - 1;
    uint64_t bits = random() & ~(uint64_t{0x7ff} << 52);
    if (choice % 4 == 0) bits &= ~run;
    if (choice % 4 == 1) bits |= run;
    return bit_cast<double>(bits | (field % 2048) << 52);
}

void check_random_pairs(long pairs) {
    std::mt19937_64 random(754);
    for (long i = 0; i < pairs; ++i) {
        const uint64_t field = i % 2 ? random() % 2048 : 1023 - 160 + random() % 320;
        const uint64_t near = random() % 121 - 60;
        const uint64_t partners[] = {random(), field, field + near, 1023 - field + near,
                                     1023 + field + near};
        const double a = draw(random, field);
        const double neighbour = bit_cast<double>(bit_cast<uint64_t>(a) + near);
        check_pair(a, i % 11 == 0 ? neighbour : draw(random, partners[i % 5]));
        const auto single = bit_cast<float>(static_cast<uint32_t>(partners[0]));
        expect(same(nps::ieee::square_root(single), std::sqrt(single)), "float sqrt", single);
    }
}

void check_every_16_bit_float() {
    for (uint32_t bits = 0; bits < 0x10000; ++bits) {
        const nps::Half half{static_cast<uint16_t>(bits)};
        expect(same(convert<SoftDouble>(half), nps::widen(half)) &&
                   same(nps::widen(half), bit_cast<double>(nps::ieee::reformat<SoftDouble>(half))),
               "cast from half", nps::widen(half));
        const float lower = nps::widen(nps::BFloat16{half.bits});
        if (!std::isfinite(lower)) continue;
        const auto rounded = [&](uint32_t dropped) {
            return nps::narrow<nps::BFloat16>(bit_cast<float>(bits << 16 | dropped)).bits;
        };
        expect(rounded(0x7fff) == bits && rounded(0x8000) == bits + (bits & 1) &&
                   rounded(0x8001) == bits + 1,
               "float to bfloat16", lower);
    }
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 2) return 2;
    check_edges();
    check_every_16_bit_float();
    check_random_pairs(std::atol(arguments[1]));
    std::printf("%ld checks, %ld wrong\n", checks, failures);
    return failures != 0;
}
