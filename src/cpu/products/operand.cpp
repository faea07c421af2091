#include "src/cpu/products/operand.h"

#include <algorithm>

#include "src/primitives/compressed.h"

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

Csr pattern_operand(const Array& indptr, const Array& indices, int64_t columns) {
    const int64_t rows = check_pattern(indptr, indices);
    require(columns >= 0, "a matrix cannot have a negative number of columns");
    if (indptr.dtype != DType::int32 && indptr.dtype != DType::int64)
        throw Error(ErrorKind::type, "indices must be int32 or int64");
    return {indptr.data, indices.data, nullptr,      rows,
            columns,     indices.size, indptr.dtype, DType::float32};
}

Csr matrix_operand(const Array& indptr, const Array& indices, const Array& data, int64_t columns) {
    check_compressed(indptr, indices, data);
    Csr matrix = pattern_operand(indptr, indices, columns);
    matrix.data = data.data;
    matrix.dtype = data.dtype;
    return matrix;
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
