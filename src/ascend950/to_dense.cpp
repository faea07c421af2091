#include "kernels/ascend950/to_dense.h"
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
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<PlaceEntries<Index, T>>(data.size, indptr.in<Index>(), rows,
                                              indices.in<Index>(), data.in<T>(), data.size, base,
                                              columns, row_stride, column_stride, out.out<T>());
    });
}

}  // namespace nps
