#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "src/cpu/kernels/spgemm/multiplier.h"
#include "src/cpu/products/column_labels.h"
#include "src/cpu/products/term_counts.h"
#include "src/primitives/compressed.h"

namespace nps {

// One thread's way to keep some entries of the product's rows, while they are in its cache.
class RowFilter {
  public:
    virtual ~RowFilter() = default;
    virtual void append(const RowBuffer& rows, int64_t first_row, RowBuffer& out) = 0;
};

// One A @ B: chooses how to hold B, shares the rows among threads, and sizes the result.
class SparseProduct {
  public:
    explicit SparseProduct(const ProductJob& job);

    // Exact only for a pattern.
    int64_t terms() const { return counts_.total(); }

    // The job's, with the columns that a RowFilter sees.
    const Csr& mask() const { return job_.mask; }

    CompressedArrays multiply();
    CompressedArrays multiply_inside();
    CompressedArrays multiply_filtered(const std::function<std::unique_ptr<RowFilter>()>& make,
                                       int64_t most_per_row);

    // Not where B's columns were renumbered.
    bool can_multiply_densely() const { return !labels_; }
    void multiply_densely(Array& out);

    // The values alone, on the product's known pattern.
    Array fill(const Array& indptr, const Array& indices);

  private:
    using ComputeRows = std::function<void(int worker, Segment, RowBuffer&)>;

    RowMultiplier& multiplier(int worker);
    bool groups_would_pay();
    void group_b();
    int64_t estimate_entries(const ComputeRows& compute);
    int64_t room_for(const ComputeRows& compute, double most_entries);
    std::vector<int64_t> split(int64_t entries) const;
    CompressedArrays join_rows(const ComputeRows& compute, int64_t expected_entries);

    ProductJob job_;
    const int64_t columns_;
    const int64_t sum_bytes_;
    const TermCounts counts_;
    std::optional<ColumnLabels> labels_;
    Array mask_indices_;
    std::vector<std::unique_ptr<RowMultiplier>> multipliers_;
    GroupedRows grouped_;
    std::shared_ptr<void> grouped_memory_;
};

}  // namespace nps
