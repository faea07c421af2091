#include "src/ascend950/heavy_rows.h"

#include "kernels/ascend950/spgemm/heavy_rows.h"
#include "src/ascend950/grid.h"
#include "src/ascend950/steps.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace {

using namespace sparse_product;

// Returns each term's column, its row within the slab if there are several, and its value.
Keyed expand_terms(Device& device, const ProductPlan& plan, const Array& a_data,
                   const Array& b_data, const Array& starts, const Array& firsts, int64_t terms) {
    Keyed out{device.allocate(terms, plan.b_indices.dtype),
              device.allocate(firsts.size > 1 ? terms : 0, DType::int32),
              device.allocate(a_data.size > 0 ? terms : 0, accumulator_of(a_data.dtype))};
    const BlockGrid grid = BlockGrid::spread(device, terms, kStepsPerLane);
    with_ring(a_data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "spgemm_expand", (expand_heavy<T>), grid.blocks, 0, grid.threads,
                   starts.in<int64_t>(), firsts.in<int64_t>(), firsts.size,
                   plan.offsets.in<int64_t>(), plan.sources.size, plan.sources.in<uint8_t>(),
                   plan.b_indices.in<uint8_t>(), is_wide(plan.sources), a_data.in<T>(),
                   b_data.in<T>(), out.keys.out<uint8_t>(), or_null<int32_t>(out.labels),
                   or_null<Accumulator<T>>(out.values), device.fault_word());
    });
    return out;
}

// Both sorts are stable, so each entry's terms stay in the order in which they must be added.
CompressedArrays sum_terms(Device& device, const Array& starts, Keyed terms, int64_t columns) {
    terms = sort_by_digits(device, std::move(terms), columns);
    if (terms.labels.size > 0) {
        std::swap(terms.keys, terms.labels);
        terms = sort_by_digits(device, std::move(terms), starts.size - 1);
        std::swap(terms.keys, terms.labels);
    }
    return target::sum_duplicates(device, starts, terms.keys, terms.values);
}

}  // namespace

// A pass of the sort holds two copies of the terms, which together get an eighth of the memory.
int64_t most_slab_terms(const Device& device, DType dtype) {
    const int64_t term_bytes = sizeof(int64_t) + sizeof(int32_t) + width_of(accumulator_of(dtype));
    return device.memory_bytes() / 8 / (2 * term_bytes);
}

void multiply_heavy_rows(Device& device, const ProductPlan& plan, const Array& a_data,
                         const Array& b_data, const Array& rows, int64_t most_terms,
                         const std::function<void(const Slab&)>& take) {
    Array firsts = device.allocate(rows.size, DType::int64);
    Array lengths = device.allocate(rows.size, DType::int64);
    device.launch<MeasureHeavyRows>(rows.size, rows.in<int64_t>(), plan.a_indptr.in<uint8_t>(),
                                    is_wide(plan.a_indptr), plan.offsets.in<int64_t>(),
                                    plan.sources.size, firsts.out<int64_t>(),
                                    lengths.out<int64_t>());
    const Offsets before = size_output(device, lengths, DType::int64);

    // Rows share a slab only up to a size at which its launches no longer matter.
    constexpr int64_t kPlenty = 1 << 22;
    const int64_t most = std::min({most_slab_terms(device, a_data.dtype), kPlenty, most_terms});
    for (int64_t begin = 0, done = 0; begin < rows.size;) {
        const bool is_last = before.total - done <= most || begin + 1 == rows.size;
        const int64_t end = is_last ? rows.size : end_of_slab(device, before.indptr, begin, most);
        const int64_t terms = (is_last ? before.total : device.read(before.indptr, end)) - done;
        if (terms == 0) raise_if(Fault::changed);
        const Array starts = scan_counts(device, lengths.slice(begin, end), DType::int64);
        Slab slab;
        slab.rows = rows.slice(begin, end);
        std::tie(slab.starts, slab.columns, slab.sums) = sum_terms(
            device, starts,
            expand_terms(device, plan, a_data, b_data, starts, firsts.slice(begin, end), terms),
            plan.columns);
        take(slab);
        begin = end;
        done += terms;
    }
}

void count_slab(Device& device, const Slab& slab, Array& counts) {
    device.launch<CountHeavyRows>(slab.rows.size, slab.rows.in<int64_t>(),
                                  slab.starts.in<int64_t>(), counts.out<uint8_t>(),
                                  is_wide(counts));
}

void place_slab(Device& device, const Slab& slab, const Array& indptr, Array& indices, Array& data,
                Array zeros) {
    const BlockGrid grid = BlockGrid::spread(device, slab.columns.size, kStepsPerLane);
    with_ring(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "spgemm_place", (place_heavy<T>), grid.blocks, 0, grid.threads,
                   slab.rows.in<int64_t>(), slab.starts.in<int64_t>(), slab.rows.size,
                   slab.columns.in<uint8_t>(), is_wide(slab.columns),
                   slab.sums.in<Accumulator<T>>(), indptr.in<uint8_t>(), indices.out<uint8_t>(),
                   is_wide(indices), indices.size, or_null<T>(data), zeros.out<int64_t>(),
                   device.fault_word());
    });
}

}  // namespace nps
