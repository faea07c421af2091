#include "src/cpu/products/operand.h"

#include <algorithm>

#include "kernels/common/structure/tile.h"

namespace nps {

Csr csr_of(const Operand& matrix, bool is_pattern) {
    const auto& [indptr, indices, values, columns] = matrix;
    const Array data = is_pattern ? Array{nullptr, 0, DType::float32, {}} : values;
    const DType index = wider_index(indptr.dtype, indices.dtype);
    const int64_t rows = matrix.rows();
    return {indptr.data, indices.data, data.data, rows, columns, indices.size, index, data.dtype};
}

int64_t row_start(const Csr& matrix, int64_t row) {
    const int64_t start = matrix.index == DType::int32
                              ? load_once(static_cast<const int32_t*>(matrix.indptr), row)
                              : load_once(static_cast<const int64_t*>(matrix.indptr), row);
    return std::clamp<int64_t>(start, 0, matrix.entries);
}

int64_t row_from(const Csr& matrix, int64_t entry, int64_t least) {
    const auto before = [&](int64_t k) { return row_start(matrix, least + k - 1); };
    return least + last_start_at_most(before, matrix.rows - least + 1, entry - 1);
}

std::vector<int64_t> split_rows(const Csr& matrix, int64_t parts) {
    const int64_t share = (matrix.entries + matrix.rows) / std::max<int64_t>(parts, 1) + 1;
    std::vector<int64_t> bounds{0};
    for (int64_t goal = share; bounds.back() < matrix.rows; goal += share) {
        const int64_t last = bounds.back();
        const auto before = [&](int64_t k) {
            return row_start(matrix, last + k - 1) + last + k - 1;
        };
        if (const int64_t rows = last_start_at_most(before, matrix.rows - last + 1, goal - 1))
            bounds.push_back(last + rows);
    }
    return bounds;
}

}  // namespace nps
