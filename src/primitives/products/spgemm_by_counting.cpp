// The sparse product: number the products, count each row's entries, wait for the total, and fill.
#include "kernels/common/products/plan.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

ProductPlan plan_products(Device& device, const Operand& a, const Operand& b) {
    Array sources = device.allocate(a.indices.size, a.indices.dtype);
    Array lengths = device.allocate(a.indices.size, a.indices.dtype);
    target::locate_factors(device, a.indices, b, sources, lengths);
    return {a.indptr, scan_counts(device, lengths, DType::int64), sources, b.indices, b.columns};
}

void widen_plan(Device& device, ProductPlan& plan, DType dtype) {
    for (Array* array : {&plan.a_indptr, &plan.sources, &plan.b_indices}) {
        *array = as_index(device, *array, dtype);
    }
}

struct SizedProduct {
    ProductPlan plan;  // as wide as indptr
    Array indptr;
    int64_t entries;
};

// Waits once, or twice if the result is empty. Only a product with more terms than the device could
// store waits more: counting them is slow, so it first checks that the result has a chance to fit.
SizedProduct size_product(Device& device, const Operand& a, const Operand& b, int64_t value_bytes) {
    ProductPlan plan = plan_products(device, a, b);
    const DType dtype = index_dtype_for(a.indptr.dtype, b.columns);
    const int64_t entry_bytes = width_of(dtype) + value_bytes;
    const int64_t most = device.memory_bytes() / entry_bytes;
    Offsets rows = size_output(device, target::count_product(device, plan, most), dtype);
    if (rows.total == 0 && device.read(plan.offsets, a.indices.size) > 0) {
        require_room_for_product(device, a, b, entry_bytes);
        rows = size_output(device, target::count_product(device, plan, INT64_MAX), dtype);
    }
    widen_plan(device, plan, rows.indptr.dtype);
    return {plan, rows.indptr, rows.total};
}

}  // namespace

void generic::locate_factors(Device& device, const Array& a_indices, const Operand& b,
                             Array& sources, Array& lengths) {
    with_index(a_indices.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<LocateFactors<Index>>(a_indices.size, a_indices.in<Index>(),
                                            b.indptr.in<Index>(), b.rows(), b.indices.size,
                                            sources.out<Index>(), lengths.out<Index>());
    });
}
NPS_GENERIC(locate_factors);

CompressedArrays generic::spgemm(Device& device, const Operand& a, const Operand& b,
                                 bool keep_zeros) {
    const auto [plan, indptr, entries] = size_product(device, a, b, width_of(a.data.dtype));
    Array indices = device.allocate(entries, indptr.dtype);
    Array data = device.allocate(entries, a.data.dtype);
    if (entries == 0) return {indptr, indices, data};

    const Array zeros =
        target::sum_product(device, plan, a.data, b.data, indptr, indices, false, data);
    const int64_t cancelled = keep_zeros ? 0 : device.read(zeros, 0);
    if (cancelled == 0) return {indptr, indices, data};
    return target::drop_zeros(device, indptr, indices, data, cancelled);
}
NPS_GENERIC(spgemm);

ProductPattern generic::spgemm_pattern(Device& device, const Operand& a, const Operand& b) {
    const auto [plan, indptr, entries] = size_product(device, a, b, 0);
    Array indices = device.allocate(entries, indptr.dtype);
    if (entries == 0) return {indptr, indices, 0};
    target::list_product(device, plan, indptr, indices);
    return {indptr, indices, device.read(plan.offsets, a.indices.size)};
}
NPS_GENERIC(spgemm_pattern);

Array generic::spgemm_values(Device& device, const Operand& a, const Operand& b,
                             const Array& indptr, const Array& indices) {
    ProductPlan plan = plan_products(device, a, b);
    const DType dtype = wider_index(indptr.dtype, a.indptr.dtype);
    widen_plan(device, plan, dtype);
    Array data = device.allocate(indices.size, a.data.dtype);
    target::sum_product(device, plan, a.data, b.data, as_index(device, indptr, dtype),
                        as_index(device, indices, dtype), true, data);
    return data;
}
NPS_GENERIC(spgemm_values);

}  // namespace nps
