#include "src/backend/registry.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

template <bool Transposed>
Array multiply_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
                     int64_t columns, const Array& x, int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(data, x);
    require(columns >= 0 && width >= 0, "a dimension cannot be negative");
    require(x.size == checked_product(Transposed ? rows : columns, width),
            "x does not match the matrix's shape");
    Array y = device.allocate(checked_product(Transposed ? columns : rows, width), x.dtype);
    const auto step = Transposed ? target::spmm_transposed : target::spmm;
    if (y.size > 0) step(device, indptr, indices, data, columns, x, width, y);
    return y;
}

constexpr auto& spmm = multiply_dense<false>;
constexpr auto& spmm_transposed = multiply_dense<true>;

Array arrange_columns(Device& device, const Array& indptr, const Array& indices, const Array& data,
                      int64_t columns) {
    check_compressed(indptr, indices, data);
    return target::arrange_columns(device, indices, data, columns);
}

Array spmv_arranged(Device& device, const Array& indptr, const Array& indices, const Array& data,
                    const Array& arrangement, const Array& x) {
    check_same_dtype(data, x);
    Array y = device.allocate(check_compressed(indptr, indices, data), x.dtype);
    if (y.size > 0) target::spmv_arranged(device, indptr, indices, data, arrangement, x, y);
    return y;
}

Array coo_spmv(Device& device, const Array& rows, const Array& columns, const Array& data,
               int64_t height, const Array& x) {
    require(rows.size == data.size && columns.size == data.size,
            "rows, columns and data must have the same length");
    check_same_dtype(data, x);
    return target::coo_spmv(device, rows, columns, data, height, x);
}

}  // namespace

// Scattering with atomic adds would be quicker, but would round differently on every run.
void generic::spmm_transposed(Device& device, const Array& indptr, const Array& indices,
                              const Array& data, int64_t columns, const Array& x, int64_t width,
                              Array& y) {
    const auto [t_indptr, t_indices, t_data] =
        target::transpose(device, indptr, indices, data, columns);
    target::spmm(device, t_indptr, t_indices, t_data, indptr.size - 1, x, width, y);
}
NPS_GENERIC(spmm_transposed);

Array generic::arrange_columns(Device& device, const Array&, const Array&, int64_t) {
    return device.allocate(0, DType::int32);
}
NPS_GENERIC(arrange_columns);

void generic::spmv_arranged(Device& device, const Array& indptr, const Array& indices,
                            const Array& data, const Array&, const Array& x, Array& y) {
    target::spmm(device, indptr, indices, data, x.size, x, 1, y);
}
NPS_GENERIC(spmv_arranged);

Array generic::coo_spmv(Device& device, const Array& rows, const Array& columns, const Array& data,
                        int64_t height, const Array& x) {
    const auto [indptr, indices, grouped] = target::bucket(device, rows, columns, data, height);
    return multiply_dense<false>(device, indptr, indices, grouped, x.size, x, 1);
}
NPS_GENERIC(coo_spmv);

NPS_PRIMITIVE(arrange_columns);
NPS_PRIMITIVE(coo_spmv);
NPS_PRIMITIVE(spmm);
NPS_PRIMITIVE(spmm_transposed);
NPS_PRIMITIVE(spmv_arranged);

}  // namespace nps
