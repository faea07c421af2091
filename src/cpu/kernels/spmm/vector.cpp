// a @ x for a vector x and one thread's range of rows. Long or even rows are summed one by one. The
// terms of the others are first listed in batches, so that no branch depends on a row's length.
#include "src/cpu/kernels/spmm/row_sum.h"

NPS_ISA_BEGIN

namespace {

// For any dtype.
template <bool fetches = false, class T, class Rows>
__attribute__((noinline)) void multiply_by_terms(const Rows a, const T* x, T* y, int64_t begin,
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

// The rest is for float32 and float64.
template <class T, class Rows>
__attribute__((noinline)) void multiply_by_rows(const Rows a, const T* x, T* y, int64_t begin,
                                                int64_t end) {
    for (int64_t row = begin, first = a.start(begin); row < end; ++row) {
        const int64_t last = a.end(row, first);
        y[row] = row_sum(a, x, first, last);
        first = last;
    }
}

template <bool fetches, class T, class Rows>
__attribute__((noinline)) void list_terms(const Rows a, const T* x, int64_t entry, int64_t last,
                                          T* terms) {
    for (; entry + 8 <= last; entry += 8, terms += 8) {
        a.prefetch_after(entry);
        if (fetches && entry + 8 + entries_ahead <= a.entries) {
            for (int i = 0; i < 8; ++i) prefetch(x, a.indices[entry + entries_ahead + i]);
        }
#pragma GCC unroll 2
        for (int k = 0; k < 8; k += 4) {
            with_four_terms(a, x, entry + k, [&](int i, auto more) {
                store_vector(terms + k + i * gathered<T>, more);
            });
        }
    }
    for (; entry < last; ++entry) *terms++ = a.data[entry] * x[a.column(entry)];
}

constexpr int most_slots = 16;

// Row n keeps the first n of `most_slots` values.
template <class T>
struct Masks {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

    constexpr Masks() {
        for (int n = 0; n <= most_slots; ++n) {
            for (int i = 0; i < n; ++i) keeping[n][i] = -1;
        }
    }

    alignas(64) Bits keeping[most_slots + 1][most_slots] = {};
};

template <class T>
constexpr Masks<T> masks;

// In `row_sum`'s order. It reads `slots` terms at a time, so up to that many past the end.
template <int slots, class T>
NPS_DEVICE T sum_of(const T* terms, uint64_t count) {
    constexpr int lanes = lanes_of<T> < 4 ? 2 : 4, vectors = 4 / lanes;
    using V = Vector<T, lanes>;
    V sums[vectors] = {};
    for (; __builtin_expect(count > slots, 0); count -= slots, terms += slots) {
        for (int i = 0; i < slots / lanes; ++i)
            sums[i % vectors] += load_vector<lanes>(terms + i * lanes);
    }
    for (int i = 0; i < slots / lanes; ++i) {
        const auto mask = load_vector<lanes>(masks<T>.keeping[count] + i * lanes);
        sums[i % vectors] += V(decltype(mask)(load_vector<lanes>(terms + i * lanes)) & mask);
    }
    return add_lanes(vectors == 1 ? sums[0] : sums[0] + sums[vectors - 1]);
}

// Moves a row's terms from `from` to the batch's end in front of the next batch, as its four sums
// and up to three terms more. Returns where they start.
template <class T>
int64_t carry_over(T* terms, int64_t from) {
    T kept[7] = {};
    for (; from + 4 <= batch_entries; from += 4) {
        for (int i = 0; i < 4; ++i) kept[i] += terms[from + i];
    }
    int count = 4;
    while (from < batch_entries) kept[count++] = terms[from++];
    for (int i = 0; i < count; ++i) terms[i - count] = kept[i];
    return -count;
}

// Only a row of more than `slots` entries takes a branch of its own.
template <int slots, class T, class Rows>
__attribute__((noinline)) void multiply_in_batches(const Rows a, const T* x, T* y, int64_t begin,
                                                   int64_t end, bool fetches) {
    alignas(64) T room[8 + batch_entries + slots] = {};
    T* const terms = room + 8;
    const auto list = fetches ? list_terms<true, T, Rows> : list_terms<false, T, Rows>;
    int64_t first = a.start(begin);
    const int64_t stop = a.end(end - 1, first);
    for (int64_t row = begin, from = 0;; first += batch_entries) {
        const uint64_t listed = smaller<int64_t>(batch_entries, stop - first);
        list(a, x, first, first + listed, terms);
        for (uint64_t to; (to = uint64_t(load_once(a.indptr, row + 1)) - first) <= listed;
             from = to) {
            if (__builtin_expect(to - from > slots, 0) && int64_t(to) < from)
                refuse(Fault::bad_indptr);
            y[row] = sum_of<slots>(terms + from, to - from);
            if (++row == end) return;
        }
        if (first + batch_entries >= stop) refuse(Fault::bad_indptr);
        from = carry_over(terms, from);
    }
}

template <class T, class Rows>
void multiply_reals(const Rows& a, const T* x, T* y, int64_t begin, int64_t end) {
    const int64_t length = a.mean_length(begin, end);
    const bool fetches = a.scattered(begin, end);
    // Listing a row costs about a cycle for two entries, and mispredicting its end some thirty.
    if (!fetches && 2 * a.uneven_percent(begin, end) < 3 * (length + 4))
        return multiply_by_rows(a, x, y, begin, end);
    const auto kernel = length < 3   ? multiply_in_batches<4, T, Rows>
                        : length < 6 ? multiply_in_batches<8, T, Rows>
                                     : multiply_in_batches<most_slots, T, Rows>;
    kernel(a, x, y, begin, end, fetches);
}

}  // namespace

void multiply_vector(const DenseJob& job, int64_t begin, int64_t end) {
    const auto body = [&](auto a, auto value) {
        using T = NPS_TYPE(value);
        const T* const x = static_cast<const T*>(job.x);
        T* const y = static_cast<T*>(job.y);
        if constexpr (is_real<T> && has_lanes<T>) {
            multiply_reals(a, x, y, begin, end);
        } else if (has_lanes<T> && a.scattered(begin, end)) {
            multiply_by_terms<has_lanes<T>>(a, x, y, begin, end);
        } else {
            multiply_by_terms(a, x, y, begin, end);
        }
    };
    with_rows(job.a, body, [&] { baseline::multiply_vector(job, begin, end); });
}

NPS_ISA_END
