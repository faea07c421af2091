#include "src/ascend/copy.h"
#include "src/ascend/operators/launchers.h"
#include "src/backend/registry.h"
#include "src/primitives/operand_checks.h"
#include "src/primitives/structure/steps.h"

namespace nps {
namespace {

// Sorting a copy brings duplicates together in stored order, so that no two items write one
// element.
void to_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
              int64_t columns, Array& out, int64_t row_stride, int64_t column_stride,
              int64_t base) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(data, out);
    const DenseLines lines = check_dense_output(out, rows, columns, row_stride, column_stride);
    if (rows == 0 && data.size > 0) raise_if(Fault::bad_indptr);

    Array sorted_indices = copy_of(device, indices);
    Array sorted_data = copy_of(device, data);
    sort_segments(device, indptr, sorted_indices, sorted_data, base);
    launch_to_dense(device, indptr, sorted_indices, sorted_data, base, columns, out, lines,
                    column_stride == 1);
}

}  // namespace

NPS_PRIMITIVE(to_dense);

}  // namespace nps
