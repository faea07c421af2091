#include "src/backend/registry.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

void check_factors(const Operand& a, const Operand& b) {
    check_pattern(a.indptr, a.indices);
    check_pattern(b.indptr, b.indices);
    check_same_dtype(a.indptr, b.indptr);
    check_same_dtype(a.data, b.data);
    require(b.columns >= 0, "a dimension cannot be negative");
}

CompressedArrays spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                        const Array& a_data, const Array& b_indptr, const Array& b_indices,
                        const Array& b_data, int64_t columns, bool keep_zeros) {
    check_compressed(a_indptr, a_indices, a_data);
    const Operand a{a_indptr, a_indices, a_data, check_compressed(b_indptr, b_indices, b_data)};
    const Operand b{b_indptr, b_indices, b_data, columns};
    check_factors(a, b);
    return target::spgemm(device, a, b, keep_zeros);
}

ProductPattern spgemm_pattern(Device& device, const Array& a_indptr, const Array& a_indices,
                              const Array& b_indptr, const Array& b_indices, int64_t columns) {
    const Operand b{b_indptr, b_indices, {}, columns}, a{a_indptr, a_indices, {}, b.rows()};
    check_factors(a, b);
    return target::spgemm_pattern(device, a, b);
}

Array spgemm_values(Device& device, const Array& a_indptr, const Array& a_indices,
                    const Array& a_data, const Array& b_indptr, const Array& b_indices,
                    const Array& b_data, const Array& indptr, const Array& indices,
                    int64_t columns) {
    require(check_pattern(indptr, indices) == check_compressed(a_indptr, a_indices, a_data),
            "the pattern must have the left operand's rows");
    const Operand a{a_indptr, a_indices, a_data, check_compressed(b_indptr, b_indices, b_data)};
    const Operand b{b_indptr, b_indices, b_data, columns};
    check_factors(a, b);
    return target::spgemm_values(device, a, b, indptr, indices);
}

}  // namespace

NPS_PRIMITIVE(spgemm);
NPS_PRIMITIVE(spgemm_pattern);
NPS_PRIMITIVE(spgemm_values);

}  // namespace nps
