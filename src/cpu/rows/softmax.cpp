// Softmax and its gradient. Rows are often shorter than a vector, so the exponentials of a batch of
// them are taken in one run, while it is in the cache.
#include <cmath>
#include <vector>

#include "kernels/common/structure/reduce.h"
#include "src/cpu/rows/exponentials.h"
#include "src/cpu/rows/for_rows.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

constexpr int64_t entries_per_batch = 2048;

void exponentiate(float* values, int64_t size) { NPS_FOR_ISA(exponentiate_floats)(values, size); }
void exponentiate(double* values, int64_t size) { NPS_FOR_ISA(exponentiate_doubles)(values, size); }
void exponentiate(long double* values, int64_t size) {
    for (int64_t p = 0; p < size; ++p) values[p] = std::exp(values[p]);
}

// It may miss a NaN, which reaches the row's sum in any case.
template <class T>
T greatest_in(const T* data, Segment row) {
    T a = data[row.begin], b = data[row.end - 1];
    for (int64_t p = row.begin + 1; p + 1 < row.end; p += 2) {
        a = larger(a, data[p]);
        b = larger(b, data[p + 1]);
    }
    return larger(a, b);
}

template <class T>
void softmax_of(const RowRange& range, const T* __restrict data, T* __restrict out) {
    std::vector<Segment> batch;
    const auto finish_batch = [&] {
        exponentiate(out + batch.front().begin, batch.back().end - batch.front().begin);
        for (const Segment row : batch) {
            const T sum = fold_range<Fold::sum, T>(out, row.begin, row.end, false);
            for (int64_t p = row.begin; p < row.end; ++p) out[p] /= sum;
        }
        batch.clear();
    };
    range.for_each([&](int64_t, Segment row) {
        if (row.begin == row.end) return;
        const T greatest = greatest_in(data, row);
        for (int64_t p = row.begin; p < row.end; ++p) out[p] = data[p] - greatest;
        batch.push_back(row);
        if (row.end - batch.front().begin >= entries_per_batch) finish_batch();
    });
    if (!batch.empty()) finish_batch();
}

template <class T>
void gradient_of(const RowRange& range, const T* __restrict result, const T* __restrict upstream,
                 T* __restrict out) {
    range.for_each([&](int64_t, Segment row) {
        std::common_type_t<T, double> sum = 0;
        for (int64_t p = row.begin; p < row.end; ++p) sum += result[p] * upstream[p];
        for (int64_t p = row.begin; p < row.end; ++p) out[p] = result[p] * (upstream[p] - T(sum));
    });
}

}  // namespace

void target::softmax(Device&, const Array& indptr, const Array& data, Array& out) {
    record_kernel("softmax");
    with_wide_real(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        for_row_ranges(indptr, data.size, 3, [&](const RowRange& range) {
            softmax_of(range, data.in<T>(), out.out<T>());
        });
    });
}

void target::softmax_gradient(Device&, const Array& indptr, const Array& result,
                              const Array& upstream, Array& out) {
    record_kernel("softmax_gradient");
    with_wide_real(out.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        for_row_ranges(indptr, out.size, 1, [&](const RowRange& range) {
            gradient_of(range, result.in<T>(), upstream.in<T>(), out.out<T>());
        });
    });
}

}  // namespace nps
