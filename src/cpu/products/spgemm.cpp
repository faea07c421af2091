#include "src/backend/dispatch.h"
#include "src/backend/registry.h"
#include "src/cpu/products/operand.h"
#include "src/cpu/products/sparse_product.h"

namespace nps {
namespace {

std::tuple<Array, Array, int64_t> spgemm_pattern(Device&, const Array& a_indptr,
                                                 const Array& a_indices, const Array& b_indptr,
                                                 const Array& b_indices, int64_t columns) {
    record_kernel("spgemm_pattern");
    const Csr b = pattern_operand(b_indptr, b_indices, columns);
    SparseProduct product({pattern_operand(a_indptr, a_indices, b.rows), b, true, false});
    const auto [indptr, indices, no_data] = product.multiply();
    return {indptr, indices, product.terms()};
}

Array spgemm_values(Device&, const Array& a_indptr, const Array& a_indices, const Array& a_data,
                    const Array& b_indptr, const Array& b_indices, const Array& b_data,
                    const Array& indptr, const Array& indices, int64_t columns) {
    record_kernel("spgemm_values");
    const Csr b = matrix_operand(b_indptr, b_indices, b_data, columns);
    const Csr a = matrix_operand(a_indptr, a_indices, a_data, b.rows);
    return SparseProduct({a, b, false, false}).fill(indptr, indices);
}

CompressedArrays spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                        const Array& a_data, const Array& b_indptr, const Array& b_indices,
                        const Array& b_data, int64_t columns, bool keep_zeros) {
    // An integer sum has no spare value with which to tell a zero from no entry.
    if (keep_zeros && with_ring(a_data.dtype, [](auto tag) { return is_integer<NPS_TYPE(tag)>; })) {
        const auto [indptr, indices, terms] =
            spgemm_pattern(device, a_indptr, a_indices, b_indptr, b_indices, columns);
        return {indptr, indices,
                spgemm_values(device, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data,
                              indptr, indices, columns)};
    }
    record_kernel("spgemm");
    const Csr b = matrix_operand(b_indptr, b_indices, b_data, columns);
    const Csr a = matrix_operand(a_indptr, a_indices, a_data, b.rows);
    return SparseProduct({a, b, false, keep_zeros}).multiply();
}

}  // namespace

NPS_PRIMITIVE(spgemm);
NPS_PRIMITIVE(spgemm_pattern);
NPS_PRIMITIVE(spgemm_values);

}  // namespace nps
