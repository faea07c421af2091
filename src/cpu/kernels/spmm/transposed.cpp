// a.T @ x, by scattering a range of a's rows. A thread has its own sums, or its own columns of
// them.
#include "src/cpu/kernels/spmm/checked_rows.h"

NPS_ISA_BEGIN

namespace {

template <bool fetches = false, class Sum, class Rows>
NPS_DEVICE void add_entry(const Rows& a, int64_t entry, Sum factor, Sum* y) {
    if constexpr (fetches) a.prefetch_column(y, entry);
    Sum& sum = y[a.column(entry)];
    sum = add(sum, multiply(a.value(entry), factor));
}

template <bool fetches = false, class T, class Rows>
__attribute__((noinline)) void scatter_vector(const Rows a, const T* x, Accumulator<T>* y,
                                              int64_t begin, int64_t end) {
    int64_t entry = a.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        const auto factor = widen(x[row]);
        const int64_t last = a.end(row, entry);
        a.prefetch_after(entry);
        if (has_lanes<T> && last - entry >= 16) {
            for (; entry + 4 <= last; entry += 4) {
                prefetch(a.data, entry + 256);
                for (int i = 0; i < 4; ++i) add_entry<fetches>(a, entry + i, factor, y);
            }
        }
        for (; entry < last; ++entry) add_entry<fetches>(a, entry, factor, y);
    }
}

// Repeats each row's factor for its entries, then scatters many rows in one loop.
template <class T, class Rows>
__attribute__((noinline)) void scatter_short_rows(const Rows a, const T* x, T* y, int64_t begin,
                                                  int64_t end) {
    constexpr int short_row = 8;
    T factors[batch_entries + short_row];
    for (int64_t row = begin; row < end;) {
        const int64_t first_row = row;
        const int64_t first = a.start(row);
        int64_t entry = first;
        for (; row < end; ++row) {
            const int64_t last = a.end(row, entry);
            if (last > first + batch_entries) break;
            a.prefetch_after(entry);
            const Vector<T> factor = splat(x[row]);
            do {
                for (int i = 0; i < short_row; i += lanes_of<T>)
                    store_vector(factors + (entry - first) + i, factor);
            } while ((entry += short_row) < last);
            entry = last;
        }
        for_each_unrolled(entry - first,
                          [&](int64_t i) { add_entry(a, first + i, factors[i], y); });
        if (row == first_row) scatter_vector(a, x, y, first_row, ++row);
    }
}

template <class T>
NPS_DEVICE void add_scaled(Accumulator<T> factor, const T* x, Accumulator<T>* __restrict y,
                           int64_t width) {
    int64_t k = 0;
    if constexpr (has_lanes<T>) {
        using Real = PartOf<Accumulator<T>>;
        for (constexpr int step = lanes_of<Accumulator<T>>; k + step <= width; k += step) {
            const auto parts =
                load_widened<lanes_of<Real>>(reinterpret_cast<const PartOf<T>*>(x + k));
            store_vector(
                y + k, load_vector(reinterpret_cast<Real*>(y + k)) + multiply_lanes(factor, parts));
        }
    }
    for (; k < width; ++k) {
        y[k] = add(y[k], multiply(factor, widen(x[k])));
        if constexpr (has_lanes<T>) asm("");  // less than a vector is left
    }
}

// The same without a loop, for a row that two runs of `vectors` cover, one from each end.
template <int lanes, int vectors, class T>
NPS_DEVICE void add_scaled_narrow(T factor, const T* x, T* y, int64_t width) {
    using Part = PartOf<T>;
    const int64_t second = width * parts_in<T> - lanes * vectors;
    const auto at = [&](auto* row, int v) __attribute__((always_inline)) {
        return row + (v < vectors ? 0 : second) + v % vectors * lanes;
    };
    const Part* const from = whole(reinterpret_cast<const Part*>(x));
    Part* const to = whole(reinterpret_cast<Part*>(y));
    Vector<Part, lanes> sums[2 * vectors];
    for (int v = 0; v < 2 * vectors; ++v) {
        sums[v] =
            load_vector<lanes>(at(to, v)) + multiply_lanes(factor, load_vector<lanes>(at(from, v)));
    }
    for (int v = 0; v < 2 * vectors; ++v) store_vector(at(to, v), sums[v]);
}

template <int lanes, int vectors, class T, class Rows>
__attribute__((noinline)) void scatter_narrow(const Rows a, const T* x, T* y, int64_t width,
                                              int64_t begin, int64_t end) {
    constexpr int ahead = 16;
    int64_t entry = a.start(begin);
    for (int64_t row = begin; row < end; ++row) {
        for (const int64_t last = a.end(row, entry); entry < last; ++entry) {
            const uint64_t coming = a.indices[smaller(entry + ahead, a.entries - 1)];
            prefetch_row<128>(y, coming * width, width);
            add_scaled_narrow<lanes, vectors>(a.value(entry), x + row * width,
                                              y + a.column(entry) * width, width);
        }
    }
}

// The owned entries are listed first, without a branch, so that their rows can be fetched ahead.
// With no `lanes`, rows have any width.
template <int lanes, int vectors, class T, class Rows>
__attribute__((noinline)) void scatter_owned(const Rows a, const DenseJob job, int64_t begin,
                                             int64_t end, Segment owned) {
    using Sum = Accumulator<T>;
    struct Listed {
        int64_t row;
        int64_t column;
        Sum value;
    };
    constexpr int capacity = 512;
    constexpr int ahead = lanes ? 24 : 8;
    Listed list[capacity];
    const T* const x = static_cast<const T*>(job.x);
    Sum* const y = static_cast<Sum*>(job.y);
    const int64_t width = job.width;
    const int64_t fetched = smaller<int64_t>(width, 256 / sizeof(Sum));

    int64_t row = begin;
    int64_t entry = a.start(row);
    int64_t last = a.end(row, entry);
    while (row < end) {
        int count = 0;
        while (count < capacity) {
            if (entry == last) {
                if (++row == end) break;
                last = a.end(row, entry);
                continue;
            }
            const int64_t column = a.column(entry);
            list[count] = {row, column, a.value(entry++)};
            count += within(column - owned.begin, owned.end - owned.begin);
        }
        for (int i = 0; i < count; ++i) {
            if (i + ahead < count)
                prefetch_row<lanes ? 128 : 256>(y, list[i + ahead].column * width, fetched);
            const auto [from, to, value] = list[i];
            if constexpr (lanes > 0) {
                add_scaled_narrow<lanes, vectors>(value, x + from * width, y + to * width, width);
            } else {
                add_scaled(value, x + from * width, y + to * width, width);
            }
        }
    }
}

enum class Share { none, some, all };

// How many of these rows' entries lie in the owned columns. `some` leaves any fault to be found.
template <class Rows>
Share share_of(const Rows& a, int64_t begin, int64_t end, Segment owned) {
    const int64_t first = a.start(begin), last = a.start(end);
    if (first >= last) return Share::some;
    auto low = a.indices[first], high = low;
    for (int64_t entry = first; entry < last; ++entry) {
        const auto column = a.indices[entry];
        low = column < low ? column : low;
        high = column > high ? column : high;
    }
    if (low < 0 || high >= a.columns) return Share::some;
    if (high < owned.begin || low >= owned.end) return Share::none;
    return low >= owned.begin && high < owned.end ? Share::all : Share::some;
}

template <class T, class Rows>
void scatter_matrix(const Rows& a, const DenseJob& job, int64_t begin, int64_t end, Segment owned) {
    if constexpr (has_lanes<T> && !is_float16<T>) {
        constexpr int lanes = lanes_of<PartOf<T>>, half = lanes > 2 ? lanes / 2 : 2;
        const auto scatter = [&](auto of_all, auto of_owned) {
            const T* const x = static_cast<const T*>(job.x);
            T* const y = static_cast<T*>(job.y);
            if (owned.end - owned.begin == a.columns) return of_all(a, x, y, job.width, begin, end);
            // In a banded matrix most stretches of rows have one owner, and need no list.
            constexpr int64_t stretch = 256;
            for (int64_t row = begin; row < end; row += stretch) {
                const int64_t last = smaller(row + stretch, end);
                const Share share = share_of(a, row, last, owned);
                if (share == Share::all) of_all(a, x, y, job.width, row, last);
                if (share == Share::some) of_owned(a, job, row, last, owned);
            }
        };
        const int64_t parts = job.width * parts_in<T>;
        if (parts <= 4) return scatter(scatter_narrow<2, 1, T, Rows>, scatter_owned<2, 1, T, Rows>);
        if (parts <= lanes)
            return scatter(scatter_narrow<half, 1, T, Rows>, scatter_owned<half, 1, T, Rows>);
        if (parts <= 2 * lanes)
            return scatter(scatter_narrow<lanes, 1, T, Rows>, scatter_owned<lanes, 1, T, Rows>);
        if (parts <= 4 * lanes)
            return scatter(scatter_narrow<lanes, 2, T, Rows>, scatter_owned<lanes, 2, T, Rows>);
    }
    scatter_owned<0, 0, T>(a, job, begin, end, owned);
}

}  // namespace

void add_transposed(const DenseJob& job, int64_t begin, int64_t end, Segment owned) {
    const auto body = [&](auto a, auto value) {
        using T = NPS_TYPE(value);
        if (job.width > 1) return scatter_matrix<T>(a, job, begin, end, owned);
        const T* const x = static_cast<const T*>(job.x);
        auto* const y = static_cast<Accumulator<T>*>(job.y);
        if constexpr (has_lanes<T>) {
            if (a.scattered(begin, end)) return scatter_vector<true>(a, x, y, begin, end);
        }
        if constexpr (is_real<T> && has_lanes<T>) {
            if (a.mean_length(begin, end) < 6 && a.uneven_percent(begin, end) > 33)
                return scatter_short_rows(a, x, y, begin, end);
        }
        scatter_vector(a, x, y, begin, end);
    };
    with_rows(job.a, body, [&] { baseline::add_transposed(job, begin, end, owned); });
}

NPS_ISA_END
