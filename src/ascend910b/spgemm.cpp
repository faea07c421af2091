// Chooses between the vector kernels and the scalar ones, which take every dtype and width.
#include "src/ascend910b/spgemm.h"
#include "kernels/ascend910b/scalar/spgemm_pattern.h"
#include "kernels/ascend910b/scalar/spgemm_values.h"

namespace nps {
namespace {

Array total_of(Device& device, const Array& counts) {
    return scan_counts(device, counts, DType::int64).slice(counts.size, counts.size + 1);
}

}  // namespace

Array target::count_product(Device& device, const ProductPlan& plan, int64_t most_products) {
    if (vec::takes(plan)) return vec::count(device, plan, most_products);
    Array counts = device.allocate(plan.rows(), plan.a_indptr.dtype);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::CountColumns<Index>, Index>(device, plan, plan.columns, most_products,
                                                        counts.out<Index>());
    });
    return counts;
}

void target::list_product(Device& device, const ProductPlan& plan, const Array& indptr,
                          Array& indices) {
    if (vec::takes(plan, indices)) return vec::fill_pattern(device, plan, indptr, indices);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::ListColumns<Index>, Index>(
            device, plan, plan.columns, indptr.in<Index>(), indices.out<Index>(), indices.size);
    });
}

Array target::sum_product(Device& device, const ProductPlan& plan, const Array& a_data,
                          const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                          Array& data) {
    if (vec::takes(plan, indices, data.dtype)) {
        return total_of(device, vec::fill_values(device, plan, a_data, b_data, indptr, indices,
                                                 has_indices, data));
    }
    if (!has_indices) target::list_product(device, plan, indptr, indices);
    const DType sum_dtype = accumulator_of(data.dtype);
    Array sums = sum_dtype == data.dtype ? data : device.allocate(data.size, sum_dtype);
    Array zeros = device.allocate(shares_of(device, plan).items, DType::int64);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        launch_rows<scalar::SumProducts<Index, T>, Index>(
            device, plan, a_data.in<T>(), b_data.in<T>(), indptr.in<Index>(), indices.in<Index>(),
            indices.size, sums.out<Accumulator<T>>(), data.out<T>(), zeros.out<int64_t>());
    });
    return total_of(device, zeros);
}

}  // namespace nps
