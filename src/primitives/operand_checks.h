// What the host can see of the operands of the primitives that each backend defines for itself.
#pragma once

#include <cstdint>

#include "src/backend/array.h"
#include "src/backend/error.h"
#include "src/primitives/compressed.h"

namespace nps {

inline void check_same_dtype(const Array& a, const Array& b) {
    require(a.dtype == b.dtype, "the operands must have the same dtype");
}

// For a dense operand of `height` rows and `width` columns.
inline void check_dense_operand(const Array& data, const Array& x, int64_t height, int64_t width) {
    check_same_dtype(data, x);
    require(height >= 0 && width >= 0, "a dimension cannot be negative");
    require(x.size == checked_product(height, width), "x does not match the matrix's shape");
}

inline void check_spr(int64_t n, const Array& alpha, const Array& x, int64_t first, int64_t step,
                      const Array& ap) {
    check_same_dtype(alpha, ap);
    check_same_dtype(x, ap);
    require(n >= 0, "n cannot be negative");
    require(alpha.size == 1, "alpha must be one number");
    require(n <= ap.size && __int128_t{n} * (n + 1) / 2 <= ap.size,
            "ap must hold n * (n + 1) / 2 elements");
    const __int128_t last = first + __int128_t{n - 1} * step;
    require(n == 0 || (0 <= first && first < x.size && 0 <= last && last < x.size),
            "x is too short for n elements at this stride");
}

// A dense matrix as lines of consecutive elements, which start `stride` apart.
struct DenseLines {
    int64_t count;
    int64_t length;
    int64_t stride;
};

inline DenseLines check_dense_output(const Array& out, int64_t rows, int64_t columns,
                                     int64_t row_stride, int64_t column_stride) {
    require(columns >= 0, "a dimension cannot be negative");
    if (rows == 0 || columns == 0) return {0, 0, 0};
    require(row_stride == 1 || column_stride == 1, "one of out's strides must be 1");
    const DenseLines lines = column_stride == 1 ? DenseLines{rows, columns, row_stride}
                                                : DenseLines{columns, rows, column_stride};
    require(lines.count == 1 || lines.stride >= lines.length, "out's elements must not overlap");
    require(__int128_t{lines.count - 1} * lines.stride + lines.length <= out.size,
            "out is too small for the matrix");
    return lines;
}

}  // namespace nps
