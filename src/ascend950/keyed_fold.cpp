#include "kernels/ascend950/keyed_fold.h"

#include "src/ascend950/grid.h"
#include "src/ascend950/steps.h"
#include "src/primitives/fused/parts.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace {

constexpr int64_t kTermsPerThread = 8;

// Panels have 2^bits keys.
struct Grouped {
    Keyed terms;
    int32_t bits;
};

// `terms` are in the accumulator of out's dtype. If there are none, keys are counted.
Grouped group_by_panel(Device& device, const Array& keys, Array terms, const Array& out) {
    const int64_t width = std::max<int64_t>(width_of(accumulator_of(out.dtype)), 4);
    const int64_t widest = keyed::kPanelBytes / width;
    const int32_t bits = bits_below(std::min(out.size, widest));
    Keyed all{keys, {}, std::move(terms)};
    if (keys.size == 0 || out.size <= widest) return {std::move(all), bits};
    return {sort_by_digits(device, std::move(all), out.size, bits), bits};
}

// For the last two, see term_at.
void fold_panels(Device& device, Reduction reduction, const Grouped& grouped, Array& out,
                 const Array& means = {}, bool squares = false) {
    const Array &keys = grouped.terms.keys, &terms = grouped.terms.values;
    const int32_t bits = grouped.bits;
    device.zero(out);
    if (keys.size == 0) return;
    const DType sum_dtype = accumulator_of(out.dtype);
    const BlockGrid grid(device, keys.size, kTermsPerThread);
    const int64_t edges = grid.blocks > 1 ? 2 * grid.blocks : 0;
    Array panels = device.allocate(edges, DType::int32);
    Array sums = device.allocate(edges << bits, sum_dtype);
    Array present = device.allocate(sums.size, DType::uint8);
    with_value(out.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        using Sum = Accumulator<T>;
        const size_t places = grid.threads / kWarpSize << bits;
        NPS_LAUNCH(device, "fold_panels", (keyed::fold_panels<T>), grid.blocks,
                   shared_bytes<Sum>(places) + shared_bytes<uint8_t>(places), grid.threads,
                   static_cast<int32_t>(reduction.fold), reduction.skips_nan, keys.in<uint8_t>(),
                   is_wide(keys), or_null<Sum>(terms), or_null<Sum>(means), squares, keys.size,
                   out.size, bits, out.out<T>(), panels.out<int32_t>(), sums.out<Sum>(),
                   present.out<uint8_t>(), device.fault_word());
        if (edges == 0) return;
        device.launch<keyed::JoinEdges<T>>(sums.size, reduction.fold, reduction.skips_nan, bits,
                                           edges, panels.in<int32_t>(), sums.in<Sum>(),
                                           present.in<uint8_t>(), out.size, out.out<T>());
    });
}

void fold_by_key(Device& device, Reduction reduction, const Array& keys, Array terms, Array& out) {
    fold_panels(device, reduction, group_by_panel(device, keys, std::move(terms), out), out);
}

Array make_terms(Device& device, const Array& data, const Array& places = {}, const Array& x = {}) {
    Array terms = device.allocate(data.size, accumulator_of(data.dtype));
    with_ring(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<keyed::MakeTerms<T>>(data.size, data.in<T>(), or_null<uint8_t>(places),
                                           places.size > 0 && is_wide(places), x.in<T>(), x.size,
                                           terms.out<Accumulator<T>>());
    });
    return terms;
}

}  // namespace

Array target::scatter_reduce(Device& device, const std::string& operation, const Array& keys,
                             const std::optional<Array>& data, int64_t size) {
    check_row_count(size);
    Array out = device.allocate(size, data ? data->dtype : index_dtype_for(keys.dtype, keys.size));
    const bool widens = accumulator_of(out.dtype) != out.dtype;
    fold_by_key(device, Reduction(data ? operation : "add"), keys,
                widens ? make_terms(device, *data) : data.value_or(Array()), out);
    return out;
}

PowerSums target::power_sums_by_key(Device& device, const Array& keys, const Array& data,
                                    int64_t size) {
    Array sums = device.allocate(size, data.dtype);
    const Grouped grouped = group_by_panel(device, keys, data, sums);
    fold_panels(device, Reduction("add"), grouped, sums);
    const auto add_up = [=, &device](const Array& means, bool squares) {
        Array out = device.allocate(size, data.dtype);
        fold_panels(device, Reduction("add"), grouped, out, means, squares);
        return out;
    };
    return {sums, add_up({}, true), [=, &device](const Array& means, const Array&) {
                Array counts = device.allocate(size, index_dtype_for(DType::int32, keys.size));
                fold_panels(device, Reduction("add"), {{grouped.terms.keys, {}, {}}, grouped.bits},
                            counts);
                return Deviations{counts, add_up(means, false), add_up(means, true)};
            }};
}

Array target::coo_spmv(Device& device, const Array& rows, const Array& columns, const Array& data,
                       int64_t height, const Array& x) {
    check_row_count(height);
    Array y = device.allocate(height, data.dtype);
    fold_by_key(device, Reduction("add"), rows, make_terms(device, data, columns, x), y);
    return y;
}

// Wider terms would be more to move than the matrix, so that is transposed instead.
void target::spmm_transposed(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, int64_t columns, const Array& x, int64_t width,
                             Array& y) {
    if (width > 1) {
        return generic::spmm_transposed(device, indptr, indices, data, columns, x, width, y);
    }
    Array terms = make_terms(device, data, expand_indptr(device, indptr, data.size), x);
    fold_by_key(device, Reduction("add"), indices, std::move(terms), y);
}

}  // namespace nps
