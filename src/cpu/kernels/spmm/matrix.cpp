// a @ x for a dense matrix x and one thread's range of rows, with each row's terms summed, averaged
// or compared. The result is cut into panels of columns, whose rows fit in registers.
#include "src/cpu/kernels/spmm/checked_rows.h"
#include "src/cpu/kernels/spmm/folds.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

NPS_ISA_BEGIN

namespace {

// `count` panels side by side, counted in parts of values.
struct Panels {
    int64_t first;
    int64_t width;
    int64_t count;
};

// An ordinary store first reads the line that it overwrites, which then pushes x out of the cache.
// This one does neither, but `to` must be aligned. By reference, since int64 lanes beside float32
// ones are wider than a register.
template <class V>
NPS_DEVICE void stream_vector(void* to, const V& vector) {
#ifdef NPS_AVX512
    if constexpr (sizeof vector == 64)
        return _mm512_stream_si512(static_cast<__m512i*>(to), __m512i(vector));
#endif
#ifdef NPS_AVX2
    if constexpr (sizeof vector == 32)
        return _mm256_stream_si256(static_cast<__m256i*>(to), __m256i(vector));
#endif
#ifdef __SSE2__
    if constexpr (sizeof vector >= 16) {
        const auto* const pieces = reinterpret_cast<const __m128i*>(&vector);
        for (unsigned i = 0; i < sizeof vector / 16; ++i)
            _mm_stream_si128(static_cast<__m128i*>(to) + i, pieces[i]);
        return;
    }
#endif
    __builtin_memcpy(to, &vector, sizeof vector);
}

// A panel's row is two runs of `vectors`, one at each edge, which overlap unless the panel is as
// wide as it may be.
template <template <class, int> class Folded, int lanes, int vectors, bool many, class T,
          class Index>
__attribute__((noinline)) void multiply_panels(const CheckedRows<T, Index> a, const DenseJob job,
                                               const Panels panels, int64_t begin, int64_t end) {
    using Part = PartOf<T>;
    using Row = Folded<Vector<Accumulator<Part>, lanes>, 2 * vectors>;
    constexpr int run = lanes * vectors, bytes = 2 * run * sizeof(Part);
    constexpr int ahead = bytes > 128 ? 16 : 32;
    const int64_t stride = job.width * parts_in<T>, second = panels.width - run;
    const auto start_of = [&](int v) __attribute__((always_inline)) {
        return v < vectors ? v * lanes : second + (v - vectors) * lanes;
    };
    const int64_t fetch_until = a.runs_on(begin, end) ? 0 : a.entries - ahead;
    const bool streams = !is_float16<T> && bytes >= 64 && second == run && job.streams;

    for (int64_t row = begin, first = a.start(begin); row < end; ++row) {
        const int64_t last = a.end(row, first);
        for (int64_t panel = 0; panel < (many ? panels.count : 1); ++panel) {
            const int64_t at = panels.first + panel * 2 * run;
            const Part* const x = whole(static_cast<const Part*>(job.x) + at);
            Row folded(job.fold);
            const auto take = [&](int64_t entry) __attribute__((always_inline)) {
                const Part* const left = whole(x + a.column(entry) * stride);
                const Part* const right = whole(left + second);
                const auto factor = a.value(entry);
                for (int v = 0; v < 2 * vectors; ++v) {
                    const Part* const from = (v < vectors ? left : right) + v % vectors * lanes;
                    folded.take(v, factor, load_widened<lanes>(from), entry - first);
                }
            };
            if (last <= fetch_until) {
                for (int64_t entry = first; entry < last; take(entry++))
                    prefetch_row<bytes>(x, uint64_t(a.indices[entry + ahead]) * stride,
                                        panels.width);
            } else {
                for (int64_t entry = first; entry < last; ++entry) take(entry);
            }
            folded.finish(last - first);

            Part* const y = static_cast<Part*>(job.y) + row * stride + at;
            if (streams) {
                for (int v = 0; v < 2 * vectors; ++v)
                    stream_vector(y + v * lanes, folded.values[v]);
            } else {
                for (int v = 0; v < 2 * vectors; ++v)
                    store_narrowed(y + start_of(v), folded.values[v]);
            }
            if constexpr (Row::has_places) {
                Index* const to = static_cast<Index*>(job.winners) + row * stride + at;
                for (int v = 0; v < 2 * vectors; ++v) {
                    const auto winners =
                        __builtin_convertvector(folded.places[v], Vector<Index, lanes>) +
                        Index(first < last ? first : a.entries);
                    if (streams) {
                        stream_vector(to + v * lanes, winners);
                    } else {
                        __builtin_memcpy(to + start_of(v), &winners, sizeof winners);
                    }
                }
            }
        }
        first = last;
    }
#ifdef __SSE2__
    // Streamed stores could otherwise arrive after the news that the chunk is done.
    if (streams) _mm_sfence();
#endif
}

// Panels of twice `most` vectors, then one of the fewest that cover the rest.
template <template <class, int> class Folded, int most, class T, class Index>
void multiply_in_panels(const CheckedRows<T, Index>& a, const DenseJob& job, int64_t begin,
                        int64_t end) {
    constexpr int lanes = lanes_of<Accumulator<PartOf<T>>>;
    constexpr int half = std::max(lanes / 2, 2), quarter = std::max(lanes / 4, 2);
    constexpr int widest = 2 * most * lanes;
    const auto multiply = [&](Panels panels) {
        const int64_t width = panels.width;
        const auto kernel = width > 4 * lanes ? multiply_panels<Folded, lanes, most, true, T, Index>
                            : width > 2 * lanes
                                ? multiply_panels<Folded, lanes, 2, most == 2, T, Index>
                            : width > lanes   ? multiply_panels<Folded, lanes, 1, false, T, Index>
                            : width > half    ? multiply_panels<Folded, half, 1, false, T, Index>
                            : width > quarter ? multiply_panels<Folded, quarter, 1, false, T, Index>
                                              : multiply_panels<Folded, 2, 1, false, T, Index>;
        kernel(a, job, panels, begin, end);
    };
    const int64_t stride = job.width * parts_in<T>, rest = stride % widest;
    if (stride >= widest) multiply({0, widest, stride / widest});
    if (rest > 0) multiply({stride - larger<int64_t>(rest, 2), larger<int64_t>(rest, 2), 1});
}

// For the types that are their own accumulators and have no vector form here.
template <class T, class Rows>
void multiply_plainly(const Rows a, const DenseJob job, int64_t begin, int64_t end) {
    int64_t entry = a.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        T* __restrict const y = static_cast<T*>(job.y) + row * job.width;
        __builtin_memset(y, 0, job.width * sizeof(T));
        for (const int64_t last = a.end(row, entry); entry < last; ++entry) {
            const T* const x = static_cast<const T*>(job.x) + a.column(entry) * job.width;
            const T factor = a.value(entry);
            for (int64_t k = 0; k < job.width; ++k) y[k] = add(y[k], multiply(factor, x[k]));
        }
    }
}

}  // namespace

void multiply_matrix(const DenseJob& job, int64_t begin, int64_t end) {
    const auto body = [&](auto a, auto value) {
        using T = NPS_TYPE(value);
        if constexpr (is_real<T> && has_lanes<T>) {
            if (job.winners) return multiply_in_panels<Winner, 2>(a, job, begin, end);
            if (job.fold == Fold::greatest || job.fold == Fold::least)
                return multiply_in_panels<Extreme, 4>(a, job, begin, end);
        }
        if constexpr (has_lanes<T>) {
            multiply_in_panels<Total, 4>(a, job, begin, end);
        } else {
            multiply_plainly<T>(a, job, begin, end);
        }
    };
    with_rows(job.a, body, [&] { baseline::multiply_matrix(job, begin, end); });
}

NPS_ISA_END
