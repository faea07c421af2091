// The vector steps of the iterative solvers. NumPy would take two passes and a temporary for an
// update, and would leave BLAS threads spinning, on the cores that the next product needs.

#include <algorithm>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/backend/registry.h"

namespace nps {
namespace {

// Sums are formed block by block, so that they do not depend on the number of threads.
constexpr int64_t block_reals = 4096;
constexpr int lanes = 16;

template <class Body>
void with_real_parts(const Array& x, const Array& y, Body&& body) {
    require(x.dtype == y.dtype && x.size == y.size, "the vectors must agree in dtype and length");
    if (x.dtype == DType::float32) return body(Type<float>(), x.size, false);
    if (x.dtype == DType::float64) return body(Type<double>(), x.size, false);
    if (x.dtype == DType::complex64) return body(Type<float>(), 2 * x.size, true);
    if (x.dtype == DType::complex128) return body(Type<double>(), 2 * x.size, true);
    raise_unsupported_dtype();
}

// The sum of x[i] * y[i]; if `Crossed`, that of the imaginary parts of conj(x) * y.
template <bool Crossed, class Real>
double sum_of_products(const Real* x, const Real* y, int64_t size) {
    Real sums[lanes] = {};
    int64_t i = 0;
    for (; i + lanes <= size; i += lanes) {
        for (int k = 0; k < lanes; ++k) sums[k] += x[i + k] * y[i + (k ^ Crossed)];
    }
    double total = 0;
    for (; i < size; ++i) total += (Crossed && i % 2 ? -x[i] : x[i]) * y[i ^ Crossed];
    for (int k = 0; k < lanes; ++k) total += Crossed && k % 2 ? -sums[k] : sums[k];
    return total;
}

Array inner_product(Device& device, const Array& x, const Array& y) {
    record_kernel("inner_product");
    Array result = device.allocate(1, x.dtype);
    with_real_parts(x, y, [&](auto type, int64_t size, bool is_complex) {
        using Real = NPS_TYPE(type);
        std::vector<Complex<double>> blocks((size + block_reals - 1) / block_reals);
        parallel_ranges(Work(blocks.size(), size), [&](int64_t begin, int64_t end) {
            for (int64_t block = begin; block < end; ++block) {
                const int64_t first = block * block_reals;
                const int64_t length = std::min(block_reals, size - first);
                const Real *left = x.in<Real>() + first, *right = y.in<Real>() + first;
                blocks[block] = {sum_of_products<false>(left, right, length),
                                 is_complex ? sum_of_products<true>(left, right, length) : 0};
            }
        });
        Complex<double> total{};
        for (const Complex<double>& block : blocks) total = add(total, block);
        result.out<Real>()[0] = total.real;
        if (is_complex) result.out<Real>()[1] = total.imag;
    });
    return result;
}
NPS_PRIMITIVE(inner_product);

template <class T>
void update(T* y, T factor, const T* x, int64_t size, bool scales_y) {
    parallel_ranges(Work(size), [=](int64_t begin, int64_t end) {
        const T held = factor;
        T* const to = y;
        const T *const scaled = scales_y ? y : x, *const plain = scales_y ? x : y;
        for (int64_t i = begin; i < end; ++i) to[i] = add(multiply(held, scaled[i]), plain[i]);
    });
}

void update_vector(Device&, Array& y, const Array& factor, const Array& x, bool scales_y) {
    record_kernel("update_vector");
    require(factor.dtype == y.dtype && factor.size == 1, "the factor must have the vectors' dtype");
    with_real_parts(x, y, [&](auto type, int64_t, bool is_complex) {
        using Real = NPS_TYPE(type);
        using Pair = Complex<Real>;
        if (is_complex) {
            update(y.out<Pair>(), *factor.in<Pair>(), x.in<Pair>(), y.size, scales_y);
        } else {
            update(y.out<Real>(), *factor.in<Real>(), x.in<Real>(), y.size, scales_y);
        }
    });
}
NPS_PRIMITIVE(update_vector);

}  // namespace
}  // namespace nps
