#include "src/backend/registry.h"
#include "src/primitives/structure/steps.h"

namespace nps {
namespace {

DenseLines check_dense_output(const Array& out, int64_t rows, int64_t columns, int64_t row_stride,
                              int64_t column_stride) {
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

void to_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
              int64_t columns, Array& out, int64_t row_stride, int64_t column_stride,
              int64_t base) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(data, out);
    const DenseLines lines = check_dense_output(out, rows, columns, row_stride, column_stride);
    if (rows == 0 && data.size > 0) raise_if(Fault::bad_indptr);
    target::to_dense(device, indptr, indices, data, base, columns, out, lines, column_stride == 1);
}

}  // namespace

NPS_PRIMITIVE(to_dense);

}  // namespace nps
