#include "src/ascend910b/sums.h"

#include "kernels/ascend910b/vector/planar/sums/keys.h"
#include "kernels/ascend910b/vector/planar/sums/ranks.h"
#include "kernels/ascend910b/vector/planar/sums/rows.h"
#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/dense/steps.h"
#include "src/primitives/fused/parts.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace planar = vec::planar;

namespace {

using planar::Kind;

const int32_t* words_if_any(const Array& array) {
    return array.size > 0 ? array.in<int32_t>() : nullptr;
}

Array rank(Device& device, const Reduction& reduction, const Array& from, bool goes_back) {
    Array to = device.allocate(from.size, DType::float32);
    const Spans spans(device, from.size);
    device.launch<planar::Rank>(spans.work(), spans.length, from.size, goes_back,
                                reduction.fold == Fold::least, reduction.skips_nan,
                                from.in<int32_t>(), to.out<int32_t>());
    return to;
}

bool can_reduce(const Reduction& reduction, const Array& data) {
    const std::optional<Kind> kind = planar::kind_of(data.dtype);
    return data.size > 0 && (reduction.fold == Fold::sum ? kind.has_value() : kind == Kind::floats);
}

// `sum` is sum_rows or sum_keys, which `lines` is for.
Array reduce_with(Device& device, decltype(planar::sum_rows) sum, const Reduction& reduction,
                  const Array& lines, const Array& data, int64_t size) {
    const Array wide = vec::converted(device, data, accumulator_of(data.dtype));
    Array out = device.allocate(size, wide.dtype);
    if (reduction.fold == Fold::sum) {
        sum(device, lines, {*planar::kind_of(data.dtype), wide, {}}, out);
    } else {
        sum(device, lines, {Kind::ranks, rank(device, reduction, wide, false), {}}, out);
        out = rank(device, reduction, out, true);
    }
    return vec::converted(device, out, data.dtype);
}

// See planar::Centring.
struct Centred {
    Array means;
    int32_t power = 0;
};

// What SumTiles leaves.
struct KeyedRuns {
    int64_t entries, tile, panels, sources;
    Array runs, table, cells;
};

KeyedRuns make_runs(Device& device, const Array& keys, const planar::Addends& addends,
                    const Array& like, const Centred& centred = {}, const Array& of_panels = {}) {
    const Array narrow = vec::converted(device, keys, DType::int32);
    const int64_t tile = planar::tile_for(like.dtype), tiles = divide_up(keys.size, tile);
    const int64_t panels = divide_up(like.size, planar::kPanel),
                  sources = cores_for_tiles(device, tiles);
    Array runs = device.allocate(tiles * tile * (1 + width_of(like.dtype) / 4), DType::int32);
    Array table = device.allocate(tiles * (panels + 1), DType::int32);
    Array cells = device.allocate(sources * (panels + 1), DType::int32);
    launch_on_cores<planar::SumTiles>(
        device, sources, addends.kind, narrow.in<int32_t>(), words_if_any(addends.data),
        words_if_any(addends.factors), keys.size, like.size, panels, words_if_any(centred.means),
        centred.power, of_panels.size > 0 ? of_panels.in<float>() : nullptr, runs.out<int32_t>(),
        table.out<int32_t>(), cells.out<int32_t>());
    return {keys.size, tile, panels, sources, runs, table, cells};
}

void add_runs(Device& device, Kind kind, const KeyedRuns& keyed, Array& out,
              const Centred& centred = {}) {
    const int64_t cores = cores_for_tiles(device, (keyed.entries + out.size) / keyed.tile);
    Array carried = device.allocate(cores, DType::int32);
    Array carries = device.allocate(cores > 1 ? cores * planar::kPanel : 0, out.dtype);
    launch_on_cores<planar::SumPanels>(
        device, cores, kind, keyed.runs.in<int32_t>(), keyed.table.in<int32_t>(),
        keyed.cells.in<int32_t>(), keyed.sources, keyed.entries, out.size, keyed.panels,
        words_if_any(centred.means), centred.power, carried.out<int32_t>(), carries.out<int32_t>(),
        out.out<int32_t>());
    if (cores == 1) return;
    launch_on_cores<planar::AddCarries>(device, cores, kind, carried.in<int32_t>(),
                                        carries.in<int32_t>(), out.size, out.out<int32_t>());
}

Array panel_sums(Device& device, const Array& values) {
    const int64_t panels = divide_up(values.size, planar::kPanel);
    const Array indptr = device.allocate(panels + 1, DType::int32);
    Array starts = indptr.slice(0, panels), end = indptr.slice(panels, panels + 1);
    dense::target::iota(device, 0, planar::kPanel, starts);
    dense::target::iota(device, values.size, 1, end);
    return target::reduce_rows(device, "add", indptr, values);
}

// The first launch has room for the means of one panel. With more, it only sorts, and just once.
Deviations deviations_by_key(Device& device, const Array& keys, const Array& data,
                             const Array& means, const Array& variances) {
    std::optional<KeyedRuns> sorted;
    if (means.size > planar::kPanel) {
        sorted = make_runs(device, keys, {Kind::floats, data, {}}, means, {},
                           panel_sums(device, variances));
    }
    const auto add_up = [&](Kind kind, DType dtype, int32_t power) {
        Array out = device.allocate(means.size, dtype);
        if (sorted) {
            add_runs(device, kind, *sorted, out, {means, power});
        } else {
            const planar::Addends addends = {kind, power > 0 ? data : Array(), {}};
            add_runs(device, kind, make_runs(device, keys, addends, out, {means, power}), out);
        }
        return out;
    };
    return {add_up(Kind::counts, DType::int32, 0), add_up(Kind::floats, DType::float32, 1),
            add_up(Kind::floats, DType::float32, 2)};
}

}  // namespace

std::optional<Kind> planar::kind_of(DType dtype) {
    if (accumulator_of(dtype) == DType::float32) return Kind::floats;
    if (dtype == DType::float64) return Kind::doubles;
    if (dtype == DType::complex64) return Kind::complex;
    return std::nullopt;
}

int64_t planar::tile_for(DType dtype) { return width_of(dtype) == 4 ? kNarrowTerms : kWideTerms; }

bool planar::can_sum_keys(int64_t entries, int64_t size) {
    return entries > 0 && can_count(entries) && size > 0 && size <= kMostPanels * kPanel;
}

void planar::sum_rows(Device& device, const Array& indptr, const Addends& addends, Array& out) {
    const Array starts = converted(device, indptr, DType::int32);
    const int64_t entries = addends.data.size, tile = tile_for(out.dtype);
    const int64_t cores = cores_for_tiles(device, (entries + out.size) / tile);
    const int64_t most_listed = (entries + out.size) / cores / tile + 3;
    const int64_t list_size = entries > tile ? kLongRowWords * most_listed + 1 : 0;
    Array pieces = device.allocate(entries > tile ? divide_up(entries, tile) : 1, out.dtype);
    Array lists = device.allocate(cores * list_size, DType::int32);
    const auto launch = [&](auto kernel) {
        launch_on_cores<decltype(kernel)>(
            device, cores, addends.kind, starts.in<int32_t>(), out.size, words_if_any(addends.data),
            words_if_any(addends.factors), entries, pieces.out<int32_t>(), lists.out<int32_t>(),
            list_size, out.out<int32_t>());
    };
    addends.factors.size > 0 ? launch(SumRows<Order::stored>())
                             : launch(SumRows<Order::in_lanes>());
    if (list_size == 0) return;
    launch_on_cores<AddPieces>(device, cores, addends.kind, pieces.in<int32_t>(),
                               lists.in<int32_t>(), list_size, out.out<int32_t>());
}

void planar::sum_keys(Device& device, const Array& keys, const Addends& addends, Array& out) {
    add_runs(device, addends.kind, make_runs(device, keys, addends, out), out);
}

PowerSums target::power_sums_by_key(Device& device, const Array& keys, const Array& data,
                                    int64_t size) {
    if (data.dtype != DType::float32 || !planar::can_sum_keys(keys.size, size)) {
        return generic::power_sums_by_key(device, keys, data, size);
    }
    const Array narrow = vec::converted(device, keys, DType::int32);
    const auto add_up = [&](const Array& factors) {
        Array out = device.allocate(size, data.dtype);
        planar::sum_keys(device, narrow, {Kind::floats, data, factors}, out);
        return out;
    };
    return {add_up({}), add_up(data), [=, &device](const Array& means, const Array& variances) {
                return deviations_by_key(device, narrow, data, means, variances);
            }};
}

Array target::reduce_rows(Device& device, const std::string& operation, const Array& indptr,
                          const Array& data) {
    const Reduction reduction(operation);
    const int64_t rows = indptr.size - 1;
    if (rows == 0 || !planar::can_count(rows + data.size) || !can_reduce(reduction, data)) {
        return generic::reduce_rows(device, operation, indptr, data);
    }
    return reduce_with(device, planar::sum_rows, reduction, indptr, data, rows);
}

Array target::scatter_reduce(Device& device, const std::string& operation, const Array& keys,
                             const std::optional<Array>& data, int64_t size) {
    if (!planar::can_sum_keys(keys.size, size) ||
        (data && !can_reduce(Reduction(operation), *data))) {
        return generic::scatter_reduce(device, operation, keys, data, size);
    }
    if (data) return reduce_with(device, planar::sum_keys, Reduction(operation), keys, *data, size);
    Array counts = device.allocate(size, DType::int32);
    planar::sum_keys(device, keys, {Kind::counts, {}, {}}, counts);
    return vec::converted(device, counts, keys.dtype);
}

}  // namespace nps
