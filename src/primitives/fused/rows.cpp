// The generic top-k, softmax and moments, built on the sort and the reduction of rows, which share
// a long row among the cores.
#include "kernels/common/fused/rows.h"

#include "src/primitives/fused/steps.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace {

template <class Body>
void with_index_and_real(DType index, DType value, Body&& body) {
    with_index(index, [&](auto i) { with_wide_real(value, [&](auto real) { body(i, real); }); });
}

void apply(Device& device, const Array& indptr, Formula formula, const Array& values,
           const Array& weights, const Array& of_rows, Array& out) {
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

}  // namespace

CompressedArrays generic::topk(Device& device, const Operand& matrix, const Largest& wanted) {
    return target::keep_entries(device, matrix.indptr, matrix.indices, matrix.data,
                                mark_largest(device, matrix, wanted), std::nullopt);
}
NPS_GENERIC(topk);

void generic::softmax(Device& device, const Array& indptr, const Array& data, Array& out) {
    Array powers = device.allocate(data.size, data.dtype);
    apply(device, indptr, Formula::exponential, data, {},
          target::reduce_rows(device, "maximum", indptr, data), powers);
    apply(device, indptr, Formula::quotient, powers, {}, row_sums(device, indptr, powers), out);
}
NPS_GENERIC(softmax);

void generic::softmax_gradient(Device& device, const Array& indptr, const Array& result,
                               const Array& upstream, Array& out) {
    apply(device, indptr, Formula::product, upstream, result, {}, out);
    apply(device, indptr, Formula::weighted, upstream, result, row_sums(device, indptr, out), out);
}
NPS_GENERIC(softmax_gradient);

void generic::moments(Device& device, const Operand& matrix, bool of_rows, int64_t divisor,
                      Array& means, Array& variances) {
    const Array &indptr = matrix.indptr, &data = matrix.data;
    if (!of_rows) {
        const auto [t_indptr, t_indices, t_data] =
            target::transpose(device, indptr, matrix.indices, data, matrix.columns);
        return target::moments(device, {t_indptr, t_indices, t_data, matrix.rows()}, true, divisor,
                               means, variances);
    }
    with_index_and_real(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const Array sums = row_sums(device, indptr, data);
        Array guesses = device.allocate(sums.size, data.dtype);
        device.launch<GuessMeans<T>>(sums.size, sums.in<T>(), matrix.columns, guesses.out<T>());
        Array deviations = device.allocate(data.size, data.dtype);
        Array squared = device.allocate(data.size, data.dtype);
        apply(device, indptr, Formula::difference, data, {}, guesses, deviations);
        apply(device, indptr, Formula::product, deviations, deviations, {}, squared);
        const Array drifts = row_sums(device, indptr, deviations);
        const Array squares = row_sums(device, indptr, squared);
        device.launch<CorrectMoments<Index, T>>(
            sums.size, indptr.in<Index>(), matrix.columns, divisor, guesses.in<T>(), drifts.in<T>(),
            squares.in<T>(), means.out<T>(), variances.out<T>());
    });
}
NPS_GENERIC(moments);

}  // namespace nps
