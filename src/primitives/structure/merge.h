#pragma once

#include <cstdint>

#include "kernels/common/structure/merge.h"
#include "src/primitives/structure/launch.h"

namespace nps {

// Two checked matrices with the same rows and dtypes, whose index dtype holds their union's size.
struct MergeOperands {
    int64_t steps() const { return rows + a_data.size + b_data.size; }

    int64_t rows;
    Array a_indptr, a_indices, a_data;
    Array b_indptr, b_indices, b_data;
};

// Each backend defines this for itself.
CompressedArrays merge_values(Device& device, Combine operation, const MergeOperands& operands);

}  // namespace nps
