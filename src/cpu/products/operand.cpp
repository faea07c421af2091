#include "src/cpu/products/operand.h"

#include <algorithm>

namespace nps {
namespace {

// Unlike std::partition_point it promises to end within the range, whatever indptr holds.
template <class Predicate>
int64_t first_row_where(int64_t low, int64_t high, Predicate holds) {
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (holds(middle)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

}  // namespace

Csr csr_of(const Operand& matrix, bool is_pattern) {
    const DType index = wider_index(matrix.indptr.dtype, matrix.indices.dtype);
    return {matrix.indptr.data,
            matrix.indices.data,
            is_pattern ? nullptr : matrix.data.data,
            matrix.rows(),
            matrix.columns,
            matrix.indices.size,
            index,
            is_pattern ? DType::float32 : matrix.data.dtype};
}

int64_t row_start(const Csr& matrix, int64_t row) {
    const int64_t start = matrix.index == DType::int32
                              ? load_once(static_cast<const int32_t*>(matrix.indptr), row)
                              : load_once(static_cast<const int64_t*>(matrix.indptr), row);
    return std::clamp<int64_t>(start, 0, matrix.entries);
}

int64_t row_from(const Csr& matrix, int64_t entry, int64_t least) {
    return first_row_where(least, matrix.rows,
                           [&](int64_t row) { return row_start(matrix, row) >= entry; });
}

std::vector<int64_t> split_rows(const Csr& matrix, int64_t parts) {
    const int64_t share = (matrix.entries + matrix.rows) / std::max<int64_t>(parts, 1) + 1;
    std::vector<int64_t> bounds{0};
    for (int64_t goal = share; bounds.back() < matrix.rows; goal += share) {
        const int64_t bound = first_row_where(bounds.back(), matrix.rows, [&](int64_t row) {
            return row_start(matrix, row) + row >= goal;
        });
        if (bound > bounds.back()) bounds.push_back(bound);
    }
    return bounds;
}

}  // namespace nps
