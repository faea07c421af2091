#include "kernels/common/products/to_dense.h"

#include "src/ascend/operators/copy.h"
#include "src/backend/registry.h"
#include "src/primitives/operand_checks.h"
#include "src/primitives/structure/launch.h"
#include "src/primitives/structure/structure.h"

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

// Sorting a copy brings duplicates together in stored order, so that no two items write one
// element.
void to_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
              int64_t columns, Array& out, int64_t row_stride, int64_t column_stride,
              int64_t base) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(data, out);
    const DenseLines lines = check_dense_output(out, rows, columns, row_stride, column_stride);
    if (rows == 0 && data.size > 0) raise_if(Fault::bad_indptr);

    Array sorted_indices = copy_of(device, indices);
    Array sorted_data = copy_of(device, data);
    sort_segments(device, indptr, sorted_indices, sorted_data, base);
    clear(device, out, lines);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<PlaceEntries<Index, T>>(
            data.size, indptr.in<Index>(), rows, sorted_indices.in<Index>(), sorted_data.in<T>(),
            data.size, base, columns, row_stride, column_stride, out.out<T>());
    });
}

}  // namespace

NPS_PRIMITIVE(to_dense);

}  // namespace nps
