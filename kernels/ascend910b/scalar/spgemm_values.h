// The values of A @ B on its sorted pattern, each summed in the order of its products. An item is
// one core's share of the rows. `sums` is `data` itself unless the values are 16-bit floats.
#pragma once

#include "kernels/ascend910b/product_rows.h"
#include "kernels/common/values/values.h"

namespace nps::scalar {

template <class Index, class T>
struct SumProducts {
    static constexpr const char* name = "spgemm_values";
    using Sum = Accumulator<T>;

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<Index> a_indptr,
                                 In<int64_t> offsets, In<Index> sources, In<Index> b_indices,
                                 int64_t rows, int64_t a_entries, In<T> a_data, In<T> b_data,
                                 In<Index> indptr, In<Index> indices, int64_t size, Out<Sum> sums,
                                 Out<T> data, Out<int64_t> zeros) {
        const ProductRows<Index> product = {a_indptr, offsets, sources, b_indices, rows, a_entries};
        const Segment share = product.share(part, parts);
        int64_t cancelled = 0;
        for (int64_t row = share.begin; row < share.end; ++row) {
            const Segment entries = load_segment<Index>(a_indptr, row);
            const Segment result = load_segment<Index>(indptr, row);
            if (!within(entries, a_entries) || !within(result, size)) return Fault::bad_indptr;
            for (int64_t at = result.begin; at < result.end; ++at) store(sums, at, zero<Sum>());
            for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
                const Sum scale = widen(load(a_data, entry));
                const Segment factors = product.factors(entry);
                for (int64_t p = factors.begin; p < factors.end; ++p) {
                    const int64_t at = find(indices, result, load(b_indices, p));
                    if (at == result.end) return Fault::changed;
                    store(sums, at, add(load(sums, at), multiply(scale, widen(load(b_data, p)))));
                }
            }
            for (int64_t at = result.begin; at < result.end; ++at) {
                const T value = narrow<T>(load(sums, at));
                if constexpr (is_float16<T>) store(data, at, value);
                cancelled += is_zero(value);
            }
        }
        store(zeros, part, cancelled);
        return Fault::none;
    }

    // The place of `column` in `row`, or row.end.
    NPS_DEVICE static int64_t find(In<Index> indices, Segment row, Index column) {
        for (int64_t low = row.begin, high = row.end; low < high;) {
            const int64_t middle = (low + high) / 2;
            const Index found = load(indices, middle);
            if (found == column) return middle;
            if (found > column) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return row.end;
    }
};

}  // namespace nps::scalar
