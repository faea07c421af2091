// A dot product for each entry in one thread's range of a pattern's rows, with the rows of y that
// later entries name fetched ahead.
#include "src/cpu/kernels/spmm/checked_rows.h"

NPS_ISA_BEGIN

namespace {

// The depth is at least `lanes`. The last vector ends with the row, and is masked where it overlaps
// the others.
template <int lanes, class T, class Index>
__attribute__((noinline)) void sample_rows(const CheckedRows<T, Index> pattern,
                                           const SampledJob job, int64_t begin, int64_t end) {
    using V = Vector<Accumulator<T>, lanes>;
    using Mask = decltype(V{} < V{});
    const T* const y = static_cast<const T*>(job.y);
    const int64_t depth = job.depth, tail = depth - lanes;
    Mask is_new;
    for (int lane = 0; lane < lanes; ++lane)
        is_new[lane] = -(tail + lane >= (depth - 1) / lanes * lanes);
    const int64_t ahead = larger<int64_t>(2, smaller<int64_t>(4096 / (depth * sizeof(T)), 32));

    int64_t entry = pattern.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        const T* const left = whole(static_cast<const T*>(job.x) + row * depth);
        for (int64_t k = 0; k < depth; k += 64 / sizeof(T)) prefetch(left, ahead * depth + k);
        for (const int64_t last = pattern.end(row, entry); entry < last; ++entry) {
            const uint64_t coming =
                uint64_t(pattern.indices[smaller(entry + ahead, pattern.entries - 1)]) * depth;
            const T* const right = whole(y + pattern.column(entry) * depth);
            const auto add_terms = [&](V sums, int64_t k) __attribute__((always_inline)) {
                return multiply_add(load_widened<lanes>(left + k), load_widened<lanes>(right + k),
                                    sums);
            };
            V sums = V(Mask(add_terms(V{}, tail)) & is_new), more{};
            int64_t k = 0;
            for (; k + lanes < tail; k += 2 * lanes) {
                prefetch(y, coming + k);
                more = add_terms(more, k);
                sums = add_terms(sums, k + lanes);
            }
            prefetch(y, coming + k);
            prefetch(y, coming + depth - 1);
            if (k < tail) more = add_terms(more, k);
            static_cast<T*>(job.out)[entry] = narrow<T>(add_lanes(sums + more));
        }
    }
}

}  // namespace

void sample_product(const SampledJob& job, int64_t begin, int64_t end) {
    const auto body = [&](auto pattern, auto value) {
        using T = NPS_TYPE(value);
        if constexpr (has_lanes<T> && !is_complex<T>) {
            constexpr int lanes = lanes_of<Accumulator<T>>, half = lanes > 2 ? lanes / 2 : 2;
            if (job.depth >= lanes) return sample_rows<lanes>(pattern, job, begin, end);
            if (job.depth >= half) return sample_rows<half>(pattern, job, begin, end);
            sample_rows<2>(pattern, job, begin, end);
        }
    };
    with_rows(job.pattern, body, [] {});
}

NPS_ISA_END
