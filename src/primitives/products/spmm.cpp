#include "src/primitives/products/steps.h"
#include "src/backend/registry.h"
#include "src/primitives/operand_checks.h"
#include "src/primitives/structure/steps.h"

namespace nps {
namespace {

Array spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
           int64_t columns, const Array& x, int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_dense_operand(data, x, columns, width);
    Array y = device.allocate(checked_product(rows, width), x.dtype);
    if (y.size > 0) launch_spmm(device, indptr, indices, data, columns, x, width, y);
    return y;
}

// Scattering with atomic adds would be quicker, but would round differently on every run.
Array spmm_transposed(Device& device, const Array& indptr, const Array& indices, const Array& data,
                      int64_t columns, const Array& x, int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_dense_operand(data, x, rows, width);
    const auto [t_indptr, t_indices, t_data] = transpose(device, indptr, indices, data, columns);
    return spmm(device, t_indptr, t_indices, t_data, rows, x, width);
}

}  // namespace

NPS_PRIMITIVE(spmm);
NPS_PRIMITIVE(spmm_transposed);

}  // namespace nps
