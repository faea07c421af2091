// a @ x for one thread's range of rows, row by row.
#include "src/cpu/kernels/spmm/checked_rows.h"

NPS_ISA_BEGIN

namespace {

template <bool fetches = false, class T, class Rows>
__attribute__((noinline)) void multiply_vector(const Rows a, const T* x, T* y, int64_t begin,
                                               int64_t end) {
    using Sum = Accumulator<T>;
    const auto add_term = [&](Sum sum, int64_t entry) __attribute__((always_inline)) {
        if constexpr (fetches) a.prefetch_column(x, entry);
        return add(sum, multiply(a.value(entry), widen(x[a.column(entry)])));
    };
    int64_t entry = a.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        const int64_t last = a.end(row, entry);
        a.prefetch_after(entry);
        Sum sum = zero<Sum>();
        // One chain of additions would keep a long row waiting on their latency.
        if (has_lanes<T> && last - entry >= 16) {
            Sum sums[4] = {};
            for (; entry + 4 <= last; entry += 4) {
                prefetch(a.data, entry + 256);
                for (int i = 0; i < 4; ++i) sums[i] = add_term(sums[i], entry + i);
            }
            sum = add(add(sums[0], sums[1]), add(sums[2], sums[3]));
        }
        for (; entry < last; ++entry) sum = add_term(sum, entry);
        y[row] = narrow<T>(sum);
    }
}

// Lists the terms of many rows in one loop, then adds each row's under a mask.
template <class T, class Rows>
__attribute__((noinline)) void multiply_short_rows(const Rows a, const T* x, T* y, int64_t begin,
                                                   int64_t end) {
    using Lane = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    const auto lane = lane_numbers<Lane>();
    T terms[batch_entries + short_row] = {};
    for (int64_t row = begin; row < end;) {
        const int64_t first = a.start(row);
        const int64_t listed = smaller<int64_t>(batch_entries, a.entries - first);
        for_each_unrolled(
            listed, [&](int64_t i) { terms[i] = a.value(first + i) * x[a.column(first + i)]; });
        const int64_t first_row = row;
        for (int64_t entry = first; row < end; ++row) {
            const int64_t last = a.end(row, entry);
            if (last > first + listed) break;
            a.prefetch_after(entry + batch_entries);
            Vector<T> sums{};
            do {
                for (int i = 0; i < short_row; i += lanes_of<T>) {
                    const auto more = Vector<Lane>(load_vector(terms + (entry - first) + i));
                    sums += Vector<T>(more & (lane + i < Lane(last - entry)));
                }
            } while ((entry += short_row) < last);
            y[row] = reduce_lanes(sums, [](auto left, auto right) { return left + right; });
            entry = last;
        }
        if (row == first_row) multiply_vector(a, x, y, first_row, ++row);
    }
}

// Columns of x and y, counted in parts.
template <class Part>
struct Panel {
    const Part* x;
    Part* y;
    int64_t width;
    int64_t stride;
};

// The panel's sums stay in registers for a whole row. They are two runs of `vectors`, one at each
// edge, which overlap unless the panel is as wide as it may be.
template <int lanes, int vectors, class Part, class Rows>
__attribute__((noinline)) void multiply_panel(const Rows a, const Panel<Part> panel, int64_t begin,
                                              int64_t end) {
    constexpr int run = lanes * vectors;
    constexpr int ahead = vectors == 4 ? 8 : 16;
    const int64_t second = panel.width - run;
    const int64_t fetch_until = a.entries - ahead;
    int64_t entry = a.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        Vector<Accumulator<Part>, lanes> left[vectors] = {}, right[vectors] = {};
        for (const int64_t last = a.end(row, entry); entry < last; ++entry) {
            if (entry < fetch_until) {
                prefetch_row(panel.x, uint64_t(a.indices[entry + ahead]) * panel.stride,
                             2 * run * sizeof(Part));
            }
            const Part* const x = panel.x + a.column(entry) * panel.stride;
            const auto factor = a.value(entry);
            for (int v = 0; v < vectors; ++v) {
                left[v] += multiply_lanes(factor, load_widened<lanes>(x + v * lanes));
                right[v] += multiply_lanes(factor, load_widened<lanes>(x + second + v * lanes));
            }
        }
        Part* const y = panel.y + row * panel.stride;
        for (int v = 0; v < vectors; ++v) store_narrowed(y + v * lanes, left[v]);
        for (int v = 0; v < vectors; ++v) store_narrowed(y + second + v * lanes, right[v]);
    }
}

template <class T, class Rows>
void multiply_panels(const Rows& a, const DenseJob& job, int64_t begin, int64_t end) {
    using Part = PartOf<T>;
    constexpr int lanes = lanes_of<Accumulator<Part>>;
    constexpr int half = lanes > 2 ? lanes / 2 : 2;
    const int64_t stride = job.width * parts_in<T>;
    for (int64_t done = 0; done < stride; done += 8 * lanes) {
        const int64_t first = smaller(done, stride - 2);
        const int64_t width = smaller<int64_t>(stride - first, 8 * lanes);
        const Panel<Part> panel{static_cast<const Part*>(job.x) + first,
                                static_cast<Part*>(job.y) + first, width, stride};
        const auto kernel = width > 4 * lanes   ? multiply_panel<lanes, 4, Part, Rows>
                            : width > 2 * lanes ? multiply_panel<lanes, 2, Part, Rows>
                            : width > lanes     ? multiply_panel<lanes, 1, Part, Rows>
                            : width > half      ? multiply_panel<half, 1, Part, Rows>
                                                : multiply_panel<2, 1, Part, Rows>;
        kernel(a, panel, begin, end);
    }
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

void multiply_dense(const DenseJob& job, int64_t begin, int64_t end) {
    const auto body = [&](auto a, auto value) {
        using T = NPS_TYPE(value);
        if (job.width == 1) {
            const T* const x = static_cast<const T*>(job.x);
            T* const y = static_cast<T*>(job.y);
            if constexpr (has_lanes<T>) {
                if (a.scattered(begin, end)) return multiply_vector<true>(a, x, y, begin, end);
            }
            if constexpr (is_real<T> && has_lanes<T>) {
                if (a.short_and_uneven(begin, end)) return multiply_short_rows(a, x, y, begin, end);
            }
            multiply_vector(a, x, y, begin, end);
        } else if constexpr (has_lanes<T>) {
            multiply_panels<T>(a, job, begin, end);
        } else {
            multiply_plainly<T>(a, job, begin, end);
        }
    };
    with_rows(job.a, body, [&] { baseline::multiply_dense(job, begin, end); });
}

NPS_ISA_END
