#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "src/cpu/kernels/spgemm/multiplier.h"
#include "src/cpu/products/column_labels.h"
#include "src/cpu/products/term_counts.h"
#include "src/primitives/compressed.h"

namespace nps {

// One A @ B: chooses how to hold B, shares the rows among threads, and sizes the result.
class SparseProduct {
  public:
    explicit SparseProduct(const ProductJob& job);

    int64_t terms() const { return counts_.total(); }

    CompressedArrays multiply();

    // The values alone, on the product's known pattern.
    Array fill(const Array& indptr, const Array& indices);

  private:
    RowMultiplier& multiplier(int worker);
    bool groups_would_pay();
    void group_b();
    int64_t estimate_entries();
    std::vector<int64_t> split(int64_t entries) const;

    ProductJob job_;
    const int64_t columns_;
    const int64_t sum_bytes_;
    const TermCounts counts_;
    std::optional<ColumnLabels> labels_;
    std::vector<std::unique_ptr<RowMultiplier>> multipliers_;
    GroupedRows grouped_;
    std::shared_ptr<void> grouped_memory_;
};

}  // namespace nps
