// exp(x) is 2^n exp(r), where r = x - n ln 2 is small enough for a short Taylor series.
#include "src/cpu/rows/exponentials.h"

#include <cstring>
#include <limits>
#include <type_traits>

#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN
namespace {

template <class T>
constexpr T inverse_factorial(int n) {
    return n == 0 ? 1 : inverse_factorial<long double>(n - 1) / n;
}

// The sum of r^(j - k) / j! for j from k on.
template <class T, int k>
NPS_DEVICE Vector<T> series(Vector<T> r) {
    constexpr T coefficient = inverse_factorial<T>(k);
    if constexpr (k == (sizeof(T) == 4 ? 7 : 13)) {
        return splat(coefficient);
    } else {
        return coefficient + r * series<T, k + 1>(r);
    }
}

template <class T>
NPS_DEVICE Vector<T> exponentials(Vector<T> x) {
    using Limits = std::numeric_limits<T>;
    using Bits = Vector<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
    constexpr int fraction = Limits::digits - 1, headroom = 64;
    constexpr T underflows = sizeof(T) == 4 ? -104 : -746;
    // The head of ln 2 is short enough that its product with n is exact.
    constexpr T head = 0.693145751953125, tail = 1.42860682030941723212e-6;
    // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
    constexpr T shifter = T(uint64_t{1} << fraction) + (Limits::max_exponent - 1 + headroom);

    x = x < underflows ? splat(underflows) : x;
    const Vector<T> shifted = x * T(1.44269504088896340736) + shifter, n = shifted - shifter;
    const Vector<T> power = Vector<T>(Bits(shifted) << fraction);
    return series<T, 0>(x - n * head - n * tail) * power * T(0x1p-64);
}

template <class T>
NPS_DEVICE void exponentiate_all(T* values, int64_t size) {
    int64_t p = 0;
    for (; p + lanes_of<T> <= size; p += lanes_of<T>) {
        store_vector(values + p, exponentials<T>(load_vector(values + p)));
    }
    if (p == size) return;
    Vector<T> rest{};
    std::memcpy(&rest, values + p, (size - p) * sizeof(T));
    rest = exponentials<T>(rest);
    std::memcpy(values + p, &rest, (size - p) * sizeof(T));
}

}  // namespace

void exponentiate_floats(float* values, int64_t size) { exponentiate_all(values, size); }
void exponentiate_doubles(double* values, int64_t size) { exponentiate_all(values, size); }

NPS_ISA_END
