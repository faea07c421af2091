// Products with a vector: fetch each entry's element of x, then sum the terms by row or by key.

#include "kernels/ascend910b/vector/planar/sums/look_up.h"
#include "kernels/ascend910b/vector/planar/sums/spread.h"
#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace planar = vec::planar;

namespace {

Array widened(Device& device, const Array& values) {
    return vec::converted(device, values, accumulator_of(values.dtype));
}

// How x passes through UB, and the parts of an arrangement.
struct Windows {
    Windows(const Device& device, int64_t entries, int64_t columns, DType dtype)
        : parts(width_of(accumulator_of(dtype)) / 4),
          length(planar::kWindowWords / parts),
          cores(cores_for_tiles(device, divide_up(entries, planar::kLookUpTile))),
          count(divide_up(columns, length)) {
        // Fetching a window takes as long as this many loads by scalar code.
        constexpr int64_t kLoadsPerWindow = 16;
        const bool needs_table = count > 1;
        if (!needs_table || count > planar::kMostWindows ||
            count * cores * kLoadsPerWindow > entries) {
            count = 0;
        }
        const int64_t line = needs_table ? planar::kRunStarts + count + 1 : 0;
        table_size = divide_up(entries, planar::kLookUpTile) * line;
        sorted_size = count > 0 ? divide_up(entries, planar::kLookUpTile) * planar::kLookUpTile : 0;
    }

    // The sorted columns, their ranks, and the table.
    int64_t arrangement_size() const { return 2 * sorted_size + table_size; }

    int64_t parts;
    int64_t length;
    int64_t cores;
    int64_t count;
    int64_t table_size;
    int64_t sorted_size;
};

bool can_look_up(const Array& data, int64_t columns) {
    return planar::kind_of(data.dtype) && data.size > 0 && columns > 0 &&
           planar::can_count(data.size) && planar::can_count(columns);
}

// The columns are int32, in both.
Array arrange(Device& device, const Array& indices, int64_t columns, DType dtype) {
    const Windows windows(device, indices.size, columns, dtype);
    Array arrangement = device.allocate(windows.arrangement_size(), DType::int32);
    if (arrangement.size == 0) return arrangement;
    int32_t* const sorted = arrangement.out<int32_t>();
    launch_on_cores<planar::ArrangeColumns>(
        device, windows.cores, indices.in<int32_t>(), indices.size, columns, windows.length,
        windows.count, sorted + 2 * windows.sorted_size, sorted, sorted + windows.sorted_size);
    return arrangement;
}

Array look_up(Device& device, const Array& indices, const std::optional<Array>& kept,
              const Array& x) {
    const Windows windows(device, indices.size, x.size, x.dtype);
    const Array arrangement = kept ? *kept : arrange(device, indices, x.size, x.dtype);
    require(arrangement.dtype == DType::int32 && arrangement.size == windows.arrangement_size(),
            "the arrangement was made for other operands");
    const Array wide = widened(device, x);
    Array factors = device.allocate(indices.size * windows.parts, DType::int32);
    const int32_t* const sorted = arrangement.size > 0 ? arrangement.in<int32_t>() : nullptr;
    launch_on_cores<planar::LookUp>(
        device, windows.cores, indices.in<int32_t>(), indices.size, wide.in<int32_t>(), x.size,
        windows.parts, windows.count, sorted + 2 * windows.sorted_size, sorted,
        sorted + windows.sorted_size, kept.has_value(), factors.out<int32_t>());
    return factors;
}

// `sum` is sum_rows or sum_keys, which `lines` is for.
void sum_products(Device& device, decltype(planar::sum_rows) sum, const Array& lines,
                  const Array& data, const Array& factors, Array& y) {
    const planar::Addends addends = {*planar::kind_of(data.dtype), widened(device, data), factors};
    Array sums = addends.data.dtype == y.dtype ? y : device.allocate(y.size, addends.data.dtype);
    sum(device, lines, addends, sums);
    if (sums.dtype != y.dtype) vec::convert_into(device, y, sums);
}

}  // namespace

Array planar::spread_rows(Device& device, const Array& indptr, int64_t entries, const Array& x) {
    const Array starts = vec::converted(device, indptr, DType::int32), wide = widened(device, x);
    const int64_t parts = width_of(wide.dtype) / 4;
    Array factors = device.allocate(entries * parts, DType::int32);
    launch_on_cores<planar::SpreadRows>(device, cores_for(device, entries), starts.in<int32_t>(),
                                        x.size, entries, wide.in<int32_t>(), parts,
                                        factors.out<int32_t>());
    return factors;
}

bool planar::multiply_vector(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, const std::optional<Array>& arrangement,
                             const Array& x, Array& y) {
    if (!can_look_up(data, x.size) || !can_count(y.size)) return false;
    const Array factors = look_up(device, converted(device, indices, DType::int32), arrangement, x);
    sum_products(device, sum_rows, indptr, data, factors, y);
    return true;
}

void target::spmm_transposed(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, int64_t columns, const Array& x, int64_t width,
                             Array& y) {
    if (width != 1 || !can_look_up(data, x.size) || !planar::can_sum_keys(data.size, columns)) {
        return generic::spmm_transposed(device, indptr, indices, data, columns, x, width, y);
    }
    sum_products(device, planar::sum_keys, indices, data,
                 planar::spread_rows(device, indptr, data.size, x), y);
}

Array target::coo_spmv(Device& device, const Array& rows, const Array& columns, const Array& data,
                       int64_t height, const Array& x) {
    if (!can_look_up(data, x.size) || !planar::can_sum_keys(data.size, height)) {
        return generic::coo_spmv(device, rows, columns, data, height, x);
    }
    Array y = device.allocate(height, x.dtype);
    const Array factors = look_up(device, vec::converted(device, columns, DType::int32), {}, x);
    sum_products(device, planar::sum_keys, rows, data, factors, y);
    return y;
}

Array target::arrange_columns(Device& device, const Array& indices, const Array& data,
                              int64_t columns) {
    if (!can_look_up(data, columns))
        return generic::arrange_columns(device, indices, data, columns);
    return arrange(device, vec::converted(device, indices, DType::int32), columns, data.dtype);
}

void target::spmv_arranged(Device& device, const Array& indptr, const Array& indices,
                           const Array& data, const Array& arrangement, const Array& x, Array& y) {
    if (!planar::multiply_vector(device, indptr, indices, data, arrangement, x, y)) {
        generic::spmv_arranged(device, indptr, indices, data, arrangement, x, y);
    }
}

}  // namespace nps
