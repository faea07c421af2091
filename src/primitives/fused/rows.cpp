// The generic top-k, softmax and moments, built on the sort and the reduction of rows, which share
// a long row among the cores.
#include "kernels/common/fused/rows.h"

#include <cmath>

#include "src/primitives/dense/steps.h"
#include "src/primitives/dense/whole_arrays.h"
#include "src/primitives/fused/parts.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace {

template <class Body>
void with_index_and_real(DType index, DType value, Body&& body) {
    with_index(index, [&](auto i) { with_wide_real(value, [&](auto real) { body(i, real); }); });
}

Array row_sums(Device& device, const Array& indptr, const Array& data) {
    return target::reduce_rows(device, "add", indptr, data);
}

Array mark_largest(Device& device, const Operand& matrix, const Largest& wanted) {
    const Array& data = matrix.data;
    const DType key = width_of(data.dtype) == 8 ? DType::int64 : DType::int32;
    const Array indptr = as_index(device, matrix.indptr, key);
    Array keys = device.allocate(data.size, indptr.dtype);
    Array positions = device.allocate(data.size, indptr.dtype);
    Array kept = device.allocate(data.size, DType::boolean);
    const Encoding encoding = encoding_of(data.dtype);
    const Work work = tiles_for(matrix.rows() + data.size);
    with_index_and_word(indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        if constexpr (sizeof(Word) <= sizeof(Index)) {
            const bool has_threshold = wanted.threshold.size > 0;
            const uint64_t threshold = has_threshold ? *wanted.threshold.in<Word>() : 0;
            device.launch<KeyEntries<Index, Word>>(data.size, data.in<Word>(), encoding,
                                                   has_threshold, threshold, keys.out<Index>(),
                                                   positions.out<Index>());
            if (matrix.rows() > 0) target::sort_segments(device, indptr, keys, positions, 0);
            device.launch<MarkLargest<Index, Word>>(
                work, work.items, indptr.in<Index>(), matrix.rows(), data.in<Word>(), data.size,
                encoding, has_threshold, threshold, wanted.count, keys.in<Index>(),
                positions.in<Index>(), kept.out<uint8_t>());
        } else {
            raise_unsupported_dtype();
        }
    });
    return kept;
}

// For values that are not negative. Waits.
bool has_nan(Device& device, const Array& values) {
    const Array sum = dense::target::reduce(device, dense::Operation::add, values,
                                            dense::Grid({1, values.size, 1}));
    const auto is_nan = [&](auto total) {
        device.stream().download(&total, sum.data, sizeof total);
        return std::isnan(total);
    };
    return values.dtype == DType::float32 ? is_nan(float()) : is_nan(double());
}

// Its `counts` are left as an indptr.
Deviations deviations_of_rows(Device& device, const Array& indptr, const Array& data,
                              const Array& means) {
    Array deviations = device.allocate(data.size, data.dtype);
    target::apply_formula(device, indptr, Formula::difference, data, {}, means, deviations);
    return {indptr, row_sums(device, indptr, deviations),
            row_sums(device, indptr, squares_of(device, deviations))};
}

void correct_moments(Device& device, const Deviations& found, int64_t length, int64_t divisor,
                     Array& means, Array& variances) {
    const Array guesses = copy_of(device, means), first_variances = copy_of(device, variances);
    with_index_and_real(found.counts.dtype, means.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const Index* const counts = found.counts.in<Index>();
        const bool is_indptr = found.counts.size > means.size;
        device.launch<CorrectMoments<Index, T>>(
            means.size, is_indptr ? counts : nullptr, counts + is_indptr, length, divisor,
            guesses.in<T>(), first_variances.in<T>(), found.drifts.in<T>(), found.squares.in<T>(),
            means.out<T>(), variances.out<T>());
    });
}

}  // namespace

// Each pass leaves a long row less than half its entries and 512 more, unless k is large.
CompressedArrays generic::topk(Device& device, const Operand& matrix, const Largest& wanted) {
    constexpr int64_t most_for_more_passes = 256;
    Operand rest = matrix;
    while (is_wide_real(rest.data.dtype) && rest.data.size > 0) {
        Array has_cut = device.allocate(1, DType::int32);
        device.zero(has_cut);
        const std::optional<CompressedArrays> kept =
            target::prune_rows(device, rest, wanted, has_cut);
        if (!kept) break;
        std::tie(rest.indptr, rest.indices, rest.data) = *kept;
        if (device.read(has_cut, 0) == 0) return *kept;
        if (wanted.count > most_for_more_passes) break;
    }
    return target::keep_entries(device, rest.indptr, rest.indices, rest.data,
                                mark_largest(device, rest, wanted), std::nullopt);
}
NPS_GENERIC(topk);

void generic::apply_formula(Device& device, const Array& indptr, Formula formula,
                            const Array& values, const Array& weights, const Array& of_rows,
                            Array& out) {
    const int64_t rows = indptr.size - 1;
    const Work work = tiles_for(rows + out.size);
    with_index_and_real(indptr.dtype, out.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<ApplyFormula<Index, T>>(work, work.items, indptr.in<Index>(), rows, formula,
                                              values.in<T>(), weights.in<T>(), out.size,
                                              of_rows.in<T>(), out.out<T>());
    });
}
NPS_GENERIC(apply_formula);

void generic::softmax(Device& device, const Array& indptr, const Array& data, Array& out) {
    Array powers = device.allocate(data.size, data.dtype);
    target::apply_formula(device, indptr, Formula::exponential, data, {},
                          target::reduce_rows(device, "maximum", indptr, data), powers);
    target::apply_formula(device, indptr, Formula::quotient, powers, {},
                          row_sums(device, indptr, powers), out);
}
NPS_GENERIC(softmax);

void generic::softmax_gradient(Device& device, const Array& indptr, const Array& result,
                               const Array& upstream, Array& out) {
    target::apply_formula(device, indptr, Formula::product, upstream, result, {}, out);
    target::apply_formula(device, indptr, Formula::weighted, upstream, result,
                          row_sums(device, indptr, out), out);
}
NPS_GENERIC(softmax_gradient);

Array squares_of(Device& device, const Array& values) {
    Array squares = device.allocate(values.size, values.dtype);
    const dense::Grid grid({1, 1, values.size});
    const dense::Strided factor(values, {0, 0, 0, 1}, grid);
    dense::target::map(device, grid, values.dtype, {squares, {0, 0, 0, 1}, grid}, factor, factor,
                       dense::Operation::multiply);
    return squares;
}

PowerSums generic::power_sums_by_key(Device& device, const Array& keys, const Array& data,
                                     int64_t size) {
    return {target::scatter_reduce(device, "add", keys, data, size),
            target::scatter_reduce(device, "add", keys, squares_of(device, data), size)};
}
NPS_GENERIC(power_sums_by_key);

void generic::moments_from_sums(Device& device, const Array& sums, const Array& squares,
                                int64_t length, int64_t divisor, Array& means, Array& variances) {
    with_wide_real(sums.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<MomentsFromSums<T>>(sums.size, sums.in<T>(), squares.in<T>(), length, divisor,
                                          means.out<T>(), variances.out<T>());
    });
}
NPS_GENERIC(moments_from_sums);

// One pass is accurate for every line that is at most three quarters full, whatever its values.
void generic::moments(Device& device, const Operand& matrix, bool of_rows, int64_t divisor,
                      Array& means, Array& variances) {
    const Array &indptr = matrix.indptr, &data = matrix.data;
    const PowerSums sums =
        of_rows ? PowerSums{row_sums(device, indptr, data),
                            row_sums(device, indptr, squares_of(device, data))}
                : target::power_sums_by_key(device, matrix.indices, data, matrix.columns);
    const int64_t length = of_rows ? matrix.columns : matrix.rows();
    target::moments_from_sums(device, sums.of_values, sums.of_squares, length, divisor, means,
                              variances);
    if (!has_nan(device, variances)) return;
    const auto second_pass = [&] {
        if (sums.deviations) return sums.deviations(means, variances);
        if (of_rows) return deviations_of_rows(device, indptr, data, means);
        const auto [starts, rows, values] =
            target::transpose(device, indptr, matrix.indices, data, matrix.columns);
        return deviations_of_rows(device, starts, values, means);
    };
    correct_moments(device, second_pass(), length, divisor, means, variances);
}
NPS_GENERIC(moments);

}  // namespace nps
