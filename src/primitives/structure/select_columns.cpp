#include "kernels/common/structure/select_columns.h"

#include <algorithm>

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

CompressedArrays select_columns(Device& device, const Array& indptr, const Array& indices,
                                const Array& data, int64_t columns, const Array& chosen) {
    check_compressed(indptr, indices, data);
    require(columns >= 0, "a dimension cannot be negative");
    const DType dtype = index_dtype_for(indptr.dtype, std::max(columns - 1, chosen.size));
    return target::select_columns(device, as_index(device, indptr, dtype),
                                  as_index(device, indices, dtype), data, columns, chosen);
}

}  // namespace

CompressedArrays generic::select_columns(Device& device, const Array& given_indptr,
                                         const Array& given_indices, const Array& data,
                                         int64_t columns, const Array& chosen) {
    Array indptr = given_indptr, indices = given_indices;
    const int64_t rows = indptr.size - 1;
    const DType dtype = indptr.dtype;
    NumberedKeys numbered = number_keys(device, chosen, columns, Fault::bad_selection, dtype);
    const bool searched = !affords_table(columns, data.size + chosen.size);
    Array lookup = numbered.keys, order = numbered.order;
    if (searched) {
        sort_by_key(device, numbered);
    } else {
        std::tie(lookup, order, std::ignore) =
            target::bucket(device, lookup, order, order, columns);
    }

    const Work work = tiles_for(rows + data.size);
    Array counts = device.allocate(work.items, DType::int64);
    with_index(dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<CountChosen<Index>>(
            work, work.items, indptr.in<Index>(), rows, indices.in<Index>(), indices.size, columns,
            lookup.in<Index>(), chosen.size, searched, counts.out<int64_t>());
    });
    const Offsets rooms = size_output(device, counts, DType::int64);
    Result out(device, rows, rooms.total, index_dtype_for(dtype, rooms.total), data.dtype);
    for (Array* array : {&indptr, &indices, &lookup, &order}) {
        *array = as_index(device, *array, out.indptr.dtype);
    }
    with_index_and_word(out.indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        device.launch<KeepChosen<Index, Word>>(
            {work.items, work.steps + rooms.total}, work.items, indptr.in<Index>(), rows,
            indices.in<Index>(), data.in<Word>(), data.size, columns, lookup.in<Index>(),
            order.in<Index>(), chosen.size, searched, rooms.indptr.in<int64_t>(), rooms.total,
            out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<Word>());
    });
    return std::move(out).arrays();
}
NPS_GENERIC(select_columns);

NPS_PRIMITIVE(select_columns);

}  // namespace nps
