#include <algorithm>

#include "kernels/ascend910b/scalar/spgemm_pattern.h"
#include "kernels/ascend910b/scalar/spgemm_values.h"
#include "src/ascend/products/launchers.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// One item for each core. The host does not know the number of products, so it assumes plenty.
Work shares_of(const Device& device, const ProductPlan& plan) {
    return {std::min(plan.rows(), device.vector_cores()), INT32_MAX};
}

template <class Kernel, class Index, class... Arguments>
void launch_rows(Device& device, const ProductPlan& plan, Arguments... arguments) {
    const Work shares = shares_of(device, plan);
    device.launch<Kernel>(shares, shares.items, plan.a_indptr.in<Index>(),
                          plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                          plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, arguments...);
}

}  // namespace

Array launch_count(Device& device, const ProductPlan& plan, int64_t most_products) {
    Array counts = device.allocate(plan.rows(), plan.a_indptr.dtype);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::CountColumns<Index>, Index>(device, plan, plan.columns, most_products,
                                                        counts.out<Index>());
    });
    return counts;
}

void launch_pattern(Device& device, const ProductPlan& plan, const Array& indptr, Array& indices) {
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::ListColumns<Index>, Index>(
            device, plan, plan.columns, indptr.in<Index>(), indices.out<Index>(), indices.size);
    });
}

Array launch_values(Device& device, const ProductPlan& plan, const Array& a_data,
                    const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                    Array& data) {
    if (!has_indices) launch_pattern(device, plan, indptr, indices);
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
    return scan_counts(device, zeros, DType::int64).slice(zeros.size, zeros.size + 1);
}

}  // namespace nps
