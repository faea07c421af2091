#include "kernels/ascend950/to_dense.h"
#include "src/ascend950/grid.h"
#include "src/primitives/dense/whole_arrays.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

void clear(Device& device, Array& out, DenseLines lines) {
    const int64_t elements = lines.count * lines.length;
    if (lines.count <= 1 || lines.stride == lines.length) {
        Array whole = out.slice(0, elements);
        return device.zero(whole);
    }
    with_word(out.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<ClearLines<Word>>(elements, lines.length, lines.stride, out.out<Word>());
    });
}

}  // namespace

void target::to_dense(Device& device, const Array& indptr, Array indices, Array data, int64_t base,
                      int64_t columns, Array& out, DenseLines lines, bool by_rows) {
    // The kernel needs sorted rows, in which duplicates lie together in stored order.
    indices = copy_of(device, indices);
    data = copy_of(device, data);
    if (indptr.size > 1) target::sort_segments(device, indptr, indices, data, base);
    const int64_t rows = indptr.size - 1;
    const int64_t row_stride = by_rows ? lines.stride : 1;
    const int64_t column_stride = by_rows ? 1 : lines.stride;
    clear(device, out, lines);
    const BlockGrid grid = BlockGrid::spread(device, rows + data.size, kStepsPerLane);
    with_ring(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "to_dense", (place_entries<T>), grid.blocks, 0, grid.threads,
                   indptr.in<uint8_t>(), rows, indices.in<uint8_t>(), is_wide(indices),
                   data.in<T>(), data.size, base, columns, row_stride, column_stride, out.out<T>(),
                   device.fault_word());
    });
}

}  // namespace nps
