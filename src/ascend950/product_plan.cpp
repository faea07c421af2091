#include "src/ascend950/product_plan.h"

#include "kernels/ascend950/tile_sorter.h"
#include "kernels/common/products/plan.h"

namespace nps {

ProductPlan plan_products(Device& device, const Operand& a, const Operand& b) {
    Array sources = device.allocate(a.indices.size, a.indices.dtype);
    Array lengths = device.allocate(a.indices.size, a.indices.dtype);
    with_index(a.indices.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<LocateFactors<Index>>(a.indices.size, a.indices.in<Index>(),
                                            b.indptr.in<Index>(), b.rows(), b.indices.size,
                                            sources.out<Index>(), lengths.out<Index>());
    });
    return {a.indptr, scan_counts(device, lengths, DType::int64), sources, b.indices, b.columns};
}

void widen_plan(Device& device, ProductPlan& plan, DType dtype) {
    for (Array* array : {&plan.a_indptr, &plan.sources, &plan.b_indices}) {
        *array = as_index(device, *array, dtype);
    }
}

int64_t bound_on_products(const ProductPlan& plan) {
    constexpr int64_t kPlenty = int64_t{1} << 30;
    return std::min(plan.sources.size, kPlenty) * std::min(plan.b_indices.size, kPlenty);
}

BlockGrid grid_for(const Device& device, const ProductPlan& plan) {
    BlockGrid grid(device, bound_on_products(plan) + plan.rows(), kTilePerThread);
    grid.blocks = std::clamp<int64_t>(plan.rows(), 1, grid.blocks);
    return grid;
}

}  // namespace nps
