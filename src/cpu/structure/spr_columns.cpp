#include "src/cpu/structure/spr_columns.h"

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/csr.h"

NPS_ISA_BEGIN

namespace {

// A smaller triangle is likely to be in a cache, where fetching ahead only costs time.
constexpr int64_t least_fetched_bytes = 12 << 20;
constexpr int64_t bytes_ahead = 4096;

template <class T>
void add_multiple(Accumulator<T> factor, const T* __restrict v, T* __restrict column, int64_t n,
                  bool fetches) {
    const auto update = [&](int64_t i) __attribute__((always_inline)) {
        column[i] = narrow<T>(add(widen(column[i]), multiply(widen(v[i]), factor)));
    };
    // Columns start anywhere, and aligned vector stores never straddle two cache lines.
    const int64_t head = smaller<int64_t>(n, -reinterpret_cast<uintptr_t>(column) % 32 / sizeof(T));
    for (int64_t i = 0; i < head; ++i) update(i);
    constexpr int64_t line = 64 / sizeof(T);
    int64_t done = head;
    for (; fetches && done + 2 * line <= n; done += 2 * line) {
        prefetch(column, done + bytes_ahead / sizeof(T));
        prefetch(column, done + bytes_ahead / sizeof(T) + line);
        for (int64_t i = 0; i < 2 * line; ++i) update(done + i);
    }
#pragma GCC unroll 4
    for (int64_t i = done; i < n; ++i) update(i);
}

}  // namespace

void update_packed_columns(const Array& alpha, const Array& v, Array& ap, bool lower,
                           Segment columns) {
    with_inexact(ap.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const Accumulator<T> scale = widen(*alpha.in<T>());
        if (is_zero(scale)) return;
        const T* const x = v.in<T>();
        const int64_t n = v.size;
        for (int64_t j = columns.begin; j < columns.end; ++j) {
            // As in BLAS, a zero leaves its column alone, even where x holds an infinity.
            if (is_zero(x[j])) continue;
            add_multiple(multiply(scale, widen(x[j])), lower ? x + j : x,
                         ap.out<T>() + packed_before(j, n, lower), lower ? n - j : j + 1,
                         ap.bytes() >= least_fetched_bytes);
        }
    });
}

NPS_ISA_END
