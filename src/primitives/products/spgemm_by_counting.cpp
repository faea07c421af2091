// The sparse product: number the products, count each row's entries, wait for the total, and fill.
#include "kernels/common/dense/copy.h"
#include "kernels/common/products/plan.h"
#include "src/primitives/products/steps.h"
#include "src/backend/registry.h"
#include "src/primitives/operand_checks.h"
#include "src/primitives/structure/launch.h"
#include "src/primitives/structure/steps.h"
#include "src/primitives/vector_paths.h"

namespace nps {
namespace {

ProductPlan plan_products(Device& device, const Array& a_indptr, const Array& a_indices,
                          const Array& b_indptr, const Array& b_indices, int64_t columns) {
    check_pattern(a_indptr, a_indices);
    const int64_t b_rows = check_pattern(b_indptr, b_indices);
    check_same_dtype(a_indptr, b_indptr);
    require(columns >= 0, "a dimension cannot be negative");

    Array sources = device.allocate(a_indices.size, a_indices.dtype);
    Array lengths = device.allocate(a_indices.size, a_indices.dtype);
    if (!vector_paths::locate_factors(device, a_indices, b_indptr, b_indices.size, sources,
                                      lengths)) {
        with_index(a_indices.dtype, [&](auto index) {
            using Index = NPS_TYPE(index);
            device.launch<LocateFactors<Index>>(a_indices.size, a_indices.in<Index>(),
                                                b_indptr.in<Index>(), b_rows, b_indices.size,
                                                sources.out<Index>(), lengths.out<Index>());
        });
    }
    return {a_indptr, scan_counts(device, lengths, DType::int64), sources, b_indices, columns};
}

void widen_plan(Device& device, ProductPlan& plan, DType dtype) {
    for (Array* array : {&plan.a_indptr, &plan.sources, &plan.b_indices}) {
        *array = as_index(device, *array, dtype);
    }
}

// A lower bound on the result's entries, which takes time linear in the operands. Waits.
int64_t least_entries(Device& device, const ProductPlan& plan, const Array& a_indices,
                      const Array& b_indptr) {
    const int64_t b_rows = b_indptr.size - 1;
    Array identity = device.allocate(b_rows + 1, b_indptr.dtype);
    Array least = device.allocate(plan.rows(), b_indptr.dtype);
    with_index(b_indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<dense::Iota<Index>>(identity.size, 0, 1, identity.out<Index>());
        const ProductPlan b_alone = plan_products(device, identity, identity.slice(0, b_rows),
                                                  b_indptr, plan.b_indices, plan.columns);
        const Array distinct = launch_count(device, b_alone, INT64_MAX);
        device.launch<LeastEntries<Index>>(plan.rows(), plan.a_indptr.in<Index>(),
                                           a_indices.in<Index>(), a_indices.size,
                                           distinct.in<Index>(), b_rows, least.out<Index>());
    });
    return size_output(device, least, DType::int64).total;
}

struct SizedProduct {
    ProductPlan plan;  // as wide as indptr
    Array indptr;
    int64_t entries;
};

// Waits once, or twice if the result is empty. Only a product with more terms than the device could
// store waits more: counting them is slow, so it first checks that the result has a chance to fit.
SizedProduct size_product(Device& device, const Array& a_indptr, const Array& a_indices,
                          const Array& b_indptr, const Array& b_indices, int64_t columns,
                          int64_t value_bytes) {
    ProductPlan plan = plan_products(device, a_indptr, a_indices, b_indptr, b_indices, columns);
    const DType dtype = index_dtype_for(a_indptr.dtype, columns);
    const int64_t entry_bytes = width_of(dtype) + value_bytes;
    const int64_t most = device.memory_bytes() / entry_bytes;
    Offsets rows = size_output(device, launch_count(device, plan, most), dtype);
    if (rows.total == 0 && device.read(plan.offsets, a_indices.size) > 0) {
        const int64_t least = least_entries(device, plan, a_indices, b_indptr);
        if (least > most) {
            throw out_of_memory(checked_product(least, entry_bytes), device.description());
        }
        rows = size_output(device, launch_count(device, plan, INT64_MAX), dtype);
    }
    widen_plan(device, plan, rows.indptr.dtype);
    return {plan, rows.indptr, rows.total};
}

void check_values(const Array& a_indptr, const Array& a_indices, const Array& a_data,
                  const Array& b_indptr, const Array& b_indices, const Array& b_data) {
    check_compressed(a_indptr, a_indices, a_data);
    check_compressed(b_indptr, b_indices, b_data);
    check_same_dtype(a_data, b_data);
}

CompressedArrays spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                        const Array& a_data, const Array& b_indptr, const Array& b_indices,
                        const Array& b_data, int64_t columns, bool keep_zeros) {
    check_values(a_indptr, a_indices, a_data, b_indptr, b_indices, b_data);
    const auto [plan, indptr, entries] = size_product(device, a_indptr, a_indices, b_indptr,
                                                      b_indices, columns, width_of(a_data.dtype));
    Array indices = device.allocate(entries, indptr.dtype);
    Array data = device.allocate(entries, a_data.dtype);
    if (entries == 0) return {indptr, indices, data};

    const Array zeros = launch_values(device, plan, a_data, b_data, indptr, indices, false, data);
    const int64_t cancelled = keep_zeros ? 0 : device.read(zeros, 0);
    if (cancelled == 0) return {indptr, indices, data};
    return drop_zeros(device, indptr, indices, data, cancelled);
}

std::tuple<Array, Array, int64_t> spgemm_pattern(Device& device, const Array& a_indptr,
                                                 const Array& a_indices, const Array& b_indptr,
                                                 const Array& b_indices, int64_t columns) {
    const auto [plan, indptr, entries] =
        size_product(device, a_indptr, a_indices, b_indptr, b_indices, columns, 0);
    Array indices = device.allocate(entries, indptr.dtype);
    if (entries == 0) return {indptr, indices, 0};
    launch_pattern(device, plan, indptr, indices);
    return {indptr, indices, device.read(plan.offsets, a_indices.size)};
}

Array spgemm_values(Device& device, const Array& a_indptr, const Array& a_indices,
                    const Array& a_data, const Array& b_indptr, const Array& b_indices,
                    const Array& b_data, const Array& indptr, const Array& indices,
                    int64_t columns) {
    check_values(a_indptr, a_indices, a_data, b_indptr, b_indices, b_data);
    require(check_pattern(indptr, indices) == a_indptr.size - 1,
            "the pattern must have the left operand's rows");
    ProductPlan plan = plan_products(device, a_indptr, a_indices, b_indptr, b_indices, columns);
    const DType dtype = wider_index(indptr.dtype, a_indptr.dtype);
    widen_plan(device, plan, dtype);
    Array data = device.allocate(indices.size, a_data.dtype);
    launch_values(device, plan, a_data, b_data, as_index(device, indptr, dtype),
                  as_index(device, indices, dtype), true, data);
    return data;
}

}  // namespace

NPS_PRIMITIVE(spgemm);
NPS_PRIMITIVE(spgemm_pattern);
NPS_PRIMITIVE(spgemm_values);

}  // namespace nps
