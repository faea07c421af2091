// The sparse product: number the products, count each row's entries, wait for the total, and fill.
#include <array>
#include <vector>

#include "kernels/ascend950/spgemm/passes.h"
#include "src/ascend950/heavy_rows.h"
#include "src/ascend950/steps.h"

namespace nps {
namespace {

using namespace sparse_product;

Array blank_notes(Device& device) {
    Array notes = device.allocate(kNotes, DType::int64);
    device.zero(notes);
    return notes;
}

struct SizedProduct {
    ProductPlan plan;
    Array notes;
    std::array<int64_t, kNotes> noted;  // as the count left them
    Array indptr;
    std::vector<Slab> slabs;
};

// Counts the entries of all but the heavy rows, which it lists, unless there are more than
// `most_products`. Waits.
void count_light_rows(Device& device, SizedProduct& product, DType dtype, int64_t most_products,
                      Array& counts, Array& heavy_rows) {
    const ProductPlan& plan = product.plan;
    const BlockGrid grid = grid_for(device, plan);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        NPS_LAUNCH(device, "spgemm_count", (count<Index>), grid.blocks,
                   Workspace<Index>::kBytesPerThread * grid.threads, grid.threads,
                   plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                   plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, plan.columns,
                   device.fault_word(), most_products, device.vector_cores(),
                   most_slab_terms(device, dtype), product.notes.out<int64_t>(),
                   heavy_rows.out<int64_t>(), heavy_rows.size, counts.out<Index>());
    });
    scan_into(device, counts, product.indptr, product.notes.slice(kEntries, kEntries + 1));
    device.stream().download(product.noted.data(), product.notes.data, product.notes.bytes());
}

// Waits once, unless there are heavy rows or more terms than the device could store. Counting that
// many is slow, so it first checks that the result has a chance to fit.
SizedProduct size_product(Device& device, const Operand& a, const Operand& b, int64_t value_bytes) {
    const DType dtype = index_dtype_for(a.indptr.dtype, b.columns);
    SizedProduct product{plan_products(device, a, b),
                         blank_notes(device),
                         {},
                         device.allocate(a.indptr.size, dtype),
                         {}};
    Array counts = device.allocate(a.rows(), a.indptr.dtype);
    Array heavy_rows = device.allocate(
        std::min(a.rows(), bound_on_products(product.plan) / kFewProducts), DType::int64);

    const int64_t entry_bytes = width_of(dtype) + value_bytes;
    const int64_t most = device.memory_bytes() / entry_bytes;
    count_light_rows(device, product, a.data.dtype, most, counts, heavy_rows);
    if (product.noted[kProducts] > most) {
        require_room_for_product(device, a, b, entry_bytes);
        count_light_rows(device, product, a.data.dtype, INT64_MAX, counts, heavy_rows);
    }

    const int64_t heavy = product.noted[kHeavyRows];
    if (heavy > heavy_rows.size) raise_if(Fault::changed);
    if (heavy > 0) {
        multiply_heavy_rows(device, product.plan, a.data, b.data, heavy_rows.slice(0, heavy),
                            INT64_MAX, [&](const Slab& slab) {
                                count_slab(device, slab, counts);
                                product.slabs.push_back(slab);
                            });
    }
    int64_t& entries = product.noted[kEntries];
    for (const Slab& slab : product.slabs) entries += slab.columns.size;
    if (heavy > 0 || index_dtype_for(dtype, entries) != dtype) {
        product.indptr = scan_counts(device, counts, index_dtype_for(dtype, entries));
    }
    widen_plan(device, product.plan, product.indptr.dtype);
    return product;
}

void place_slabs(Device& device, const SizedProduct& product, Array& indices, Array data) {
    for (const Slab& slab : product.slabs) {
        place_slab(device, slab, product.indptr, indices, data,
                   product.notes.slice(kZeros, kZeros + 1));
    }
}

// Writes `data`, and `indices` too unless it `has_indices`, but for the rows that `notes` call
// heavy.
void sum_light_rows(Device& device, const ProductPlan& plan, const Array& a_data,
                    const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                    Array& data, Array notes) {
    const BlockGrid grid = grid_for(device, plan);
    const DType sum_dtype = accumulator_of(data.dtype);
    Array sums = sum_dtype == data.dtype ? data : device.allocate(data.size, sum_dtype);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const size_t ub_bytes = kValueBytesPerThread<Index, T> * grid.threads;
        NPS_LAUNCH(device, "spgemm_values", (fill_values<Index, T>), grid.blocks, ub_bytes,
                   grid.threads, plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(),
                   plan.sources.in<Index>(), plan.b_indices.in<Index>(), plan.rows(),
                   plan.sources.size, plan.columns, device.fault_word(), indptr.in<Index>(),
                   indices.out<Index>(), indices.size, has_indices, a_data.in<T>(), b_data.in<T>(),
                   data.out<T>(), sums.out<Accumulator<T>>(), notes.out<int64_t>());
    });
}

}  // namespace

CompressedArrays target::spgemm(Device& device, const Operand& a, const Operand& b,
                                bool keep_zeros) {
    const SizedProduct product = size_product(device, a, b, width_of(a.data.dtype));
    const Array& indptr = product.indptr;
    Array indices = device.allocate(product.noted[kEntries], indptr.dtype);
    Array data = device.allocate(indices.size, a.data.dtype);
    if (data.size == 0) return {indptr, indices, data};

    sum_light_rows(device, product.plan, a.data, b.data, indptr, indices, false, data,
                   product.notes);
    place_slabs(device, product, indices, data);
    const int64_t cancelled = keep_zeros ? 0 : device.read(product.notes, kZeros);
    if (cancelled == 0) return {indptr, indices, data};
    return target::keep_entries(device, indptr, indices, data, std::nullopt, data.size - cancelled);
}

ProductPattern target::spgemm_pattern(Device& device, const Operand& a, const Operand& b) {
    const SizedProduct product = size_product(device, a, b, 0);
    const ProductPlan& plan = product.plan;
    const Array& indptr = product.indptr;
    Array indices = device.allocate(product.noted[kEntries], indptr.dtype);
    if (indices.size == 0) return {indptr, indices, 0};

    const BlockGrid grid = grid_for(device, plan);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        NPS_LAUNCH(device, "spgemm_pattern", (fill_pattern<Index>), grid.blocks,
                   Workspace<Index>::kBytesPerThread * grid.threads, grid.threads,
                   plan.a_indptr.in<Index>(), plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                   plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, plan.columns,
                   device.fault_word(), indptr.in<Index>(), indices.out<Index>(), indices.size,
                   product.notes.in<int64_t>());
    });
    place_slabs(device, product, indices, {});
    return {indptr, indices, product.noted[kProducts]};
}

// It must not wait, so no row counts as heavy. With its columns known, each takes one pass.
Array target::spgemm_values(Device& device, const Operand& a, const Operand& b, const Array& indptr,
                            const Array& indices) {
    ProductPlan plan = plan_products(device, a, b);
    const DType dtype = wider_index(indptr.dtype, a.indptr.dtype);
    widen_plan(device, plan, dtype);
    Array data = device.allocate(indices.size, a.data.dtype);
    sum_light_rows(device, plan, a.data, b.data, as_index(device, indptr, dtype),
                   as_index(device, indices, dtype), true, data, blank_notes(device));
    return data;
}

}  // namespace nps
