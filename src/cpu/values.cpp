// Passes over a matrix's values that NumPy would make on one core. Threads take equal ranges.

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/backend/registry.h"
#include "src/cpu/kernels/extreme.h"

namespace nps {
namespace {

int64_t count_non_zeros(Device&, const Array& data) {
    std::atomic<int64_t> total{0};
    parallel_ranges(data.size, [&](int64_t begin, int64_t end) {
        with_ring(data.dtype, [&](auto value) {
            const auto* const values = data.in<NPS_TYPE(value)>();
            int64_t count = 0;
            for (int64_t p = begin; p < end; ++p) count += !is_zero(values[p]);
            total += count;
        });
    });
    return total;
}

// The parts do not depend on the number of threads, so neither does the sign of a zero.
Array extreme_value(Device& device, const Array& data, bool greatest) {
    const bool is_single = data.dtype == DType::float32;
    require(is_single || data.dtype == DType::float64, "the values must be float32 or float64");
    require(data.size > 0, "there must be a value");
    constexpr int64_t length = 1 << 13;
    const auto extreme = NPS_FOR_ISA(extreme_in);
    std::vector<double> of_parts((data.size - 1) / length + 1);
    const Array parts{of_parts.data(), int64_t(of_parts.size()), DType::float64, nullptr};
    parallel_ranges({parts.size, data.size}, [&](int64_t begin, int64_t end) {
        for (int64_t k = begin; k < end; ++k) {
            const int64_t first = k * length;
            of_parts[k] = extreme(data, first, std::min(first + length, data.size), greatest);
        }
    });
    const double best = extreme(parts, 0, parts.size, greatest);
    Array out = device.allocate(1, data.dtype);
    if (is_single) {
        *out.out<float>() = best;
    } else {
        *out.out<double>() = best;
    }
    return out;
}

// Also says whether NumPy would have had nothing to warn of.
std::tuple<int64_t, Array> times_real(Device& device, const Array& data, const Array& factor) {
    const bool is_single = data.dtype == DType::float32;
    require(is_single || data.dtype == DType::float64, "the values must be float32 or float64");
    require(factor.dtype == data.dtype && factor.size == 1, "the factor must have their dtype");
    Array out = device.allocate(data.size, data.dtype);
    std::atomic<bool> is_quiet{true};
    parallel_ranges(data.size, [&](int64_t begin, int64_t end) {
        const auto run = [&](auto by) {
            using Real = decltype(by);
            const Real* const from = data.in<Real>();
            Real* const to = out.out<Real>();
            for (int64_t p = begin; p < end; ++p) to[p] = from[p] * by;
        };
        constexpr int notable = FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW;
        if (std::fetestexcept(notable)) std::feclearexcept(notable);
        is_single ? run(*factor.in<float>()) : run(*factor.in<double>());
        if (std::fetestexcept(notable)) is_quiet = false;
    });
    return {is_quiet.load(), out};
}

}  // namespace

NPS_PRIMITIVE(count_non_zeros);
NPS_PRIMITIVE(extreme_value);
NPS_PRIMITIVE(times_real);

}  // namespace nps
