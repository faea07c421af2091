// The sparse product inside or outside a mask, cut to each row's largest values, and made dense.
#include "src/backend/dispatch.h"
#include "src/cpu/kernels/largest.h"
#include "src/cpu/products/column_set.h"
#include "src/cpu/products/operand.h"
#include "src/cpu/products/sparse_product.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

template <class Word>
class OutsideMask final : public RowFilter {
  public:
    explicit OutsideMask(const Csr& mask) : mask_(mask), masked_(mask.columns) {}

    void append(const RowBuffer& rows, int64_t first_row, RowBuffer& out) override {
        mask_rows_.read_pattern(mask_, first_row, first_row + rows.rows());
        out.reserve(out.size + rows.size);
        const uint8_t* const is_masked = masked_.flags();
        const int32_t* const columns = rows.columns;
        const Word* const values = rows.values<Word>();
        int32_t* const to_columns = out.columns;
        Word* const to_values = out.values<Word>();
        int64_t size = out.size;
        for (int64_t row = 0; row < rows.rows(); ++row) {
            const int32_t* const mask_row = mask_rows_.columns + mask_rows_.offsets[row];
            const int64_t count = mask_rows_.offsets[row + 1] - mask_rows_.offsets[row];
            masked_.insert(mask_row, count);
            for (int64_t i = rows.offsets[row], end = rows.offsets[row + 1]; i < end; ++i) {
                const int32_t column = columns[i];
                to_columns[size] = column;
                to_values[size] = values[i];
                size += 1 - is_masked[column];
            }
            masked_.erase(mask_row, count);
            out.offsets.push_back(size);
        }
        out.size = size;
    }

  private:
    const Csr mask_;
    ColumnSet masked_;
    RowBuffer mask_rows_{0};
};

template <class Word>
class LargestOfRows final : public RowFilter {
  public:
    explicit LargestOfRows(std::unique_ptr<LargestFinder> finder) : finder_(std::move(finder)) {}

    void append(const RowBuffer& rows, int64_t, RowBuffer& out) override {
        for (int64_t row = 0; row < rows.rows(); ++row) {
            const int32_t* const columns = rows.columns + rows.offsets[row];
            const Word* const values = rows.values<Word>() + rows.offsets[row];
            const auto [at, count] =
                finder_->find(values, rows.offsets[row + 1] - rows.offsets[row]);
            out.reserve(out.size + count);
            int32_t* const to_columns = out.columns + out.size;
            Word* const to_values = out.values<Word>() + out.size;
            for (int64_t i = 0; i < count; ++i) {
                to_columns[i] = columns[at[i]];
                to_values[i] = values[at[i]];
            }
            out.offsets.push_back(out.size += count);
        }
    }

  private:
    std::unique_ptr<LargestFinder> finder_;
};

template <template <class> class Filter, class Argument>
std::unique_ptr<RowFilter> make_filter(DType dtype, Argument argument) {
    return with_word(dtype, [&](auto word) -> std::unique_ptr<RowFilter> {
        return std::make_unique<Filter<NPS_TYPE(word)>>(std::move(argument));
    });
}

}  // namespace

CompressedArrays target::masked_spgemm(Device&, const Operand& a, const Operand& b,
                                       const Operand& mask, bool complement) {
    record_kernel("masked_spgemm");
    SparseProduct product({csr_of(a), csr_of(b), false, false, csr_of(mask, true)});
    if (!complement) return product.multiply_inside();
    return product.multiply_filtered(
        [&] { return make_filter<OutsideMask>(a.data.dtype, product.mask()); }, b.columns);
}

CompressedArrays target::topk_spgemm(Device&, const Operand& a, const Operand& b,
                                     const Largest& wanted) {
    record_kernel("topk_spgemm");
    const auto make = [&] {
        return make_filter<LargestOfRows>(
            a.data.dtype, NPS_FOR_ISA(make_largest_finder)(wanted.count, wanted.threshold));
    };
    return SparseProduct({csr_of(a), csr_of(b), false, false})
        .multiply_filtered(make, wanted.count);
}

void target::dense_spgemm(Device& device, const Operand& a, const Operand& b, Array& out) {
    record_kernel("dense_spgemm");
    SparseProduct product({csr_of(a), csr_of(b), false, false});
    if (product.can_multiply_densely()) return product.multiply_densely(out);
    const auto [indptr, indices, data] = product.multiply();
    target::to_dense(device, indptr, indices, data, 0, b.columns, out,
                     {a.rows(), b.columns, b.columns}, true);
}

}  // namespace nps
