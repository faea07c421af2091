// Means and variances in two passes, in at least double precision. Threads share the rows;
// for columns each takes a part of the entries and has its own sums.
#include "kernels/common/fused/moments.h"

#include <algorithm>

#include "kernels/common/structure/tile.h"
#include "src/cpu/rows/for_rows.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

template <class T>
using Wide = std::common_type_t<T, double>;

// The sum of term(p), in four chains that the processor can overlap.
template <class Term>
auto sum_over(Segment row, Term term) {
    decltype(term(0)) a = 0, b = 0, c = 0, d = 0;
    int64_t p = row.begin;
    for (; p + 4 <= row.end; p += 4) {
        a += term(p), b += term(p + 1), c += term(p + 2), d += term(p + 3);
    }
    for (; p < row.end; ++p) a += term(p);
    return (a + b) + (c + d);
}

template <class T>
void moments_of_rows(const Operand& matrix, int64_t divisor, T* means, T* variances) {
    const T* const data = matrix.data.in<T>();
    for_row_ranges(matrix.indptr, matrix.data.size, 2, [&](const RowRange& range) {
        range.for_each([&](int64_t i, Segment row) {
            const Wide<T> guess =
                sum_over(row, [&](int64_t p) { return Wide<T>{data[p]}; }) / matrix.columns;
            const auto deviation = [&](int64_t p) { return data[p] - guess; };
            const auto square = [&](int64_t p) { return deviation(p) * deviation(p); };
            const auto found =
                corrected_moments(guess, sum_over(row, deviation), sum_over(row, square),
                                  row.end - row.begin, matrix.columns, divisor);
            means[i] = found.mean;
            variances[i] = found.variance;
        });
    });
}

template <class T>
struct ColumnSums {
    Wide<T> guess, drift, squares;
    int64_t stored;
};

template <class Index, class T>
void moments_of_columns(Device& device, const Operand& matrix, int64_t divisor, T* means,
                        T* variances) {
    using Sums = ColumnSums<T>;
    const int64_t columns = matrix.columns, entries = matrix.data.size;
    const int parts = std::min<int64_t>(workers_for(3 * entries), 1 + entries / columns / 8);
    Array room = device.allocate(checked_product(columns, parts * sizeof(Sums)), DType::uint8);
    device.zero(room);
    Sums* const sums = room.out<Sums>();
    const auto for_entries = [&](auto update) {
        parallel_chunks(parts, parts, [&](int64_t part, int) {
            const Index* const indices = matrix.indices.in<Index>();
            const T* const data = matrix.data.in<T>();
            const int64_t width = columns;
            Sums* const own = sums + part * width;
            for (auto [p, end] = share(part, parts, entries); p < end; ++p) {
                if (p + entries_ahead < end) prefetch(own, indices[p + entries_ahead]);
                const int64_t column = load_once(indices, p);
                if (!within(column, width)) raise_if(Fault::bad_index);
                update(own[column], data[p]);
            }
        });
    };
    const auto for_columns = [&](auto visit) {
        parallel_ranges({columns, 4 * parts * columns}, [&](int64_t begin, int64_t end) {
            for (int64_t column = begin; column < end; ++column) {
                Sums total{};
                for (int64_t at = column; at < parts * columns; at += columns) {
                    total = {total.guess + sums[at].guess, total.drift + sums[at].drift,
                             total.squares + sums[at].squares, total.stored + sums[at].stored};
                }
                visit(column, total);
            }
        });
    };
    for_entries([](Sums& own, T value) { own.guess += value, ++own.stored; });
    for_columns([&](int64_t column, const Sums& total) {
        for (int64_t at = column; at < parts * columns; at += columns)
            sums[at].guess = total.guess / matrix.rows();
    });
    for_entries([](Sums& own, T value) {
        const Wide<T> deviation = value - own.guess;
        own.drift += deviation;
        own.squares += deviation * deviation;
    });
    for_columns([&](int64_t column, const Sums& total) {
        const auto found = corrected_moments(sums[column].guess, total.drift, total.squares,
                                             total.stored, matrix.rows(), divisor);
        means[column] = found.mean;
        variances[column] = found.variance;
    });
}

}  // namespace

void target::moments(Device& device, const Operand& matrix, bool of_rows, int64_t divisor,
                     Array& means, Array& variances) {
    record_kernel("moments");
    with_wide_real(means.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        if (of_rows) return moments_of_rows(matrix, divisor, means.out<T>(), variances.out<T>());
        with_index(matrix.indices.dtype, [&](auto index) {
            moments_of_columns<NPS_TYPE(index)>(device, matrix, divisor, means.out<T>(),
                                                variances.out<T>());
        });
    });
}

}  // namespace nps
