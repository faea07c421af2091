#include "kernels/ascend910b/vector/to_dense.h"
#include "kernels/ascend910b/vector/structure/spread.h"
#include "src/ascend910b/sort.h"
#include "src/ascend910b/structure.h"
#include "src/primitives/dense/whole_arrays.h"

namespace nps {
namespace {

// In elements: a tile has `lines` of `length`, which start `pitch` apart.
struct TileShape {
    int64_t lines;
    int64_t length;
    int64_t pitch;
};

// Lines are as long as fit where they run along the rows, so that each row is walked once. Across
// the rows they are only long enough for an efficient copy, since each tile visits all its rows.
TileShape choose_tile(const Device& device, DenseLines lines, int64_t width, bool by_rows) {
    constexpr int64_t kCrosswiseBytes = 256;
    const int64_t length =
        std::min(lines.length, (by_rows ? vec::kDenseTileBytes : kCrosswiseBytes) / width);
    const int64_t pitch = divide_up(length * width, 32) * 32 / width;
    const int64_t to_fill_the_cores = divide_up(lines.count * divide_up(lines.length, length),
                                                cores_for(device, lines.count * lines.length));
    return {std::min({lines.count, vec::kDenseTileBytes / (pitch * width), to_fill_the_cores}),
            length, pitch};
}

void spread(Device& device, const Array& indptr, const Array& indices, const Array& given,
            int64_t base, int64_t columns, Array& out) {
    constexpr int64_t kRunsOfOneCore = 8;
    const int64_t rows = indptr.size - 1, size = rows * columns, steps = indptr.size + given.size;
    vec::IndptrChecker checker(device);
    const Array checked = checker.checked(indptr, given.size, base);
    const Array narrow = vec::converted(device, indices, DType::int32);
    Array cells = device.allocate(given.size, DType::int32);
    Array is_unsorted = device.allocate(1, DType::int32);
    device.zero(is_unsorted);
    const Spans spans(device, steps);
    device.launch<vec::NumberCells>(spans.work(), spans.length, steps, checker.is_broken(),
                                    checked.in<int32_t>(), rows, narrow.in<int32_t>(), base,
                                    columns, cells.out<int32_t>(), is_unsorted.out<int32_t>());
    Array data = copy_of(device, given);
    vec::sort_if(device, is_unsorted, checked, cells, data);
    const int64_t cores = cores_for(device, size);
    const int64_t span =
        std::min(size, divide_up(size, cores * kRunsOfOneCore * vec::kTile) * vec::kTile);
    launch_on_cores<vec::SpreadCells>(device, cores, span, size, checker.is_broken(),
                                      cells.in<int32_t>(), data.size, data.dtype,
                                      width_of(data.dtype), data.in<uint8_t>(), out.out<uint8_t>());
}

}  // namespace

void target::to_dense(Device& device, const Array& indptr, Array indices, Array data, int64_t base,
                      int64_t columns, Array& out, DenseLines lines, bool by_rows) {
    const bool is_one_run = by_rows && (lines.count == 1 || lines.stride == lines.length);
    if (is_one_run && lines.count > 0 && lines.count * lines.length < INT32_MAX &&
        vec::fits_tiles(indptr.size, data.size) && vec::has_kernels(data.dtype)) {
        return spread(device, indptr, indices, data, base, columns, out);
    }
    // The kernel needs sorted rows, in which duplicates lie together in stored order.
    indices = copy_of(device, indices);
    data = copy_of(device, data);
    if (indptr.size > 1) target::sort_segments(device, indptr, indices, data, base);
    if (lines.count == 0) return raise_if(data.size > 0 ? Fault::bad_index : Fault::none);
    const TileShape tile = choose_tile(device, lines, width_of(out.dtype), by_rows);
    const int64_t tiles = divide_up(lines.count, tile.lines) * divide_up(lines.length, tile.length);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        launch_on_cores<vec::AssembleTiles<Index, T>>(
            device, std::min(tiles, device.vector_cores()), indptr.in<Index>(), indptr.size - 1,
            indices.in<Index>(), data.in<T>(), data.size, base, columns,
            by_rows ? tile.lines : tile.length, by_rows ? tile.length : tile.lines, tile.pitch,
            by_rows, lines.stride, out.out<T>());
    });
}

}  // namespace nps
