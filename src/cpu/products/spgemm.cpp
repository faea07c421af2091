#include "src/cpu/products/operand.h"
#include "src/cpu/products/sparse_product.h"

namespace nps {

ProductPattern target::spgemm_pattern(Device&, const Operand& a, const Operand& b) {
    record_kernel("spgemm_pattern");
    SparseProduct product({csr_of(a, true), csr_of(b, true), true, false});
    const auto [indptr, indices, no_data] = product.multiply();
    return {indptr, indices, product.terms()};
}

Array target::spgemm_values(Device&, const Operand& a, const Operand& b, const Array& indptr,
                            const Array& indices) {
    record_kernel("spgemm_values");
    return SparseProduct({csr_of(a), csr_of(b), false, false}).fill(indptr, indices);
}

CompressedArrays target::spgemm(Device& device, const Operand& a, const Operand& b,
                                bool keep_zeros) {
    // An integer sum has no spare value with which to tell a zero from no entry.
    if (keep_zeros && with_ring(a.data.dtype, [](auto tag) { return is_integer<NPS_TYPE(tag)>; })) {
        const auto [indptr, indices, terms] = spgemm_pattern(device, a, b);
        return {indptr, indices, spgemm_values(device, a, b, indptr, indices)};
    }
    record_kernel("spgemm");
    return SparseProduct({csr_of(a), csr_of(b), false, keep_zeros}).multiply();
}

}  // namespace nps
