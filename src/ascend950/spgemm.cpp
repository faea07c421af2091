#include "kernels/ascend950/spgemm/passes.h"
#include "src/ascend950/grid.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

using namespace sparse_product;

// The host does not know the number of products, only that no entry of A meets more than all of B.
BlockGrid grid_for(const Device& device, const ProductPlan& plan) {
    constexpr int64_t kPlenty = int64_t{1} << 24;
    const int64_t most =
        std::min(plan.sources.size, kPlenty) * std::min(plan.b_indices.size, kPlenty);
    BlockGrid grid(device, most + plan.rows(), kTilePerThread);
    grid.blocks = std::clamp<int64_t>(plan.rows(), 1, grid.blocks);
    return grid;
}

}  // namespace

Array target::count_product(Device& device, const ProductPlan& plan, int64_t most_products) {
    const BlockGrid grid = grid_for(device, plan);
    Array counts = device.allocate(plan.rows(), plan.a_indptr.dtype);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        NPS_LAUNCH(device, "spgemm_count", (count<Index>), grid.blocks,
                   Workspace<Index>::kBytesPerThread * grid.threads, grid.threads,
                   plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                   plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, plan.columns,
                   device.fault_word(), most_products, counts.out<Index>());
    });
    return counts;
}

void target::list_product(Device& device, const ProductPlan& plan, const Array& indptr,
                          Array& indices) {
    const BlockGrid grid = grid_for(device, plan);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        NPS_LAUNCH(device, "spgemm_pattern", (fill_pattern<Index>), grid.blocks,
                   Workspace<Index>::kBytesPerThread * grid.threads, grid.threads,
                   plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                   plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, plan.columns,
                   device.fault_word(), indptr.in<Index>(), indices.out<Index>(), indices.size);
    });
}

Array target::sum_product(Device& device, const ProductPlan& plan, const Array& a_data,
                          const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                          Array& data) {
    const BlockGrid grid = grid_for(device, plan);
    const DType sum_dtype = accumulator_of(data.dtype);
    Array sums = sum_dtype == data.dtype ? data : device.allocate(data.size, sum_dtype);
    Array zeros = device.allocate(1, DType::int64);
    device.zero(zeros);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const size_t ub_bytes = kValueBytesPerThread<Index, T> * grid.threads;
        NPS_LAUNCH(device, "spgemm_values", (fill_values<Index, T>), grid.blocks, ub_bytes,
                   grid.threads, plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(),
                   plan.sources.in<Index>(), plan.b_indices.in<Index>(), plan.rows(),
                   plan.sources.size, plan.columns, device.fault_word(), indptr.in<Index>(),
                   indices.out<Index>(), indices.size, has_indices, a_data.in<T>(), b_data.in<T>(),
                   data.out<T>(), sums.out<Accumulator<T>>(), zeros.out<int64_t>());
    });
    return zeros;
}

}  // namespace nps
