#pragma once

#include <vector>

#include "src/backend/array.h"
#include "src/cpu/kernels/csr.h"

namespace nps {

// Whether a row of sums as wide as the matrix would be out of proportion to its entries.
bool is_too_wide(const Csr& matrix);

// A matrix's indices renumbered, in order, to leave out the columns that have no entry.
struct ColumnLabels {
    explicit ColumnLabels(const Csr& matrix);

    // Renumbers other indices in the same way; a column without a label becomes the number
    // of labels, and one that is out of range -1.
    Array renumber(const Array& others) const;

    int64_t columns;
    Array indices;
    std::vector<int64_t> labels;  // the original of each new column
};

}  // namespace nps
