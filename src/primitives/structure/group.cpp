// Sorting and grouping by key. The generic steps group by sorting, so that no items share counters.

#include "kernels/common/structure/keys.h"
#include "src/backend/registry.h"
#include "src/primitives/structure/permute.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace {

// The positions order[indptr[k]] to order[indptr[k + 1] - 1] hold key k, in rising order.
struct Groups {
    Array indptr;
    Array order;
};

Groups group(Device& device, const Array& keys, int64_t size, DType dtype) {
    check_row_count(size);
    dtype = index_dtype_for(wider_index(keys.dtype, dtype), keys.size);
    Array indptr = device.allocate(size + 1, dtype);
    NumberedKeys numbered = number_keys(device, keys, size, Fault::bad_index, dtype);
    sort_by_key(device, numbered);
    with_index(dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<FindKeyStarts<Index>>(size + 1, numbered.keys.in<Index>(), keys.size,
                                            indptr.out<Index>());
    });
    return {indptr, numbered.order};
}

void sort_segments(Device& device, const Array& indptr, Array& indices, Array& data, int64_t base) {
    if (check_compressed(indptr, indices, data) > 0)
        target::sort_segments(device, indptr, indices, data, base);
}

CompressedArrays bucket(Device& device, const Array& keys, const Array& indices, const Array& data,
                        int64_t rows) {
    require(keys.size == data.size && indices.size == data.size,
            "keys, indices and data must have the same length");
    return target::bucket(device, keys, indices, data, rows);
}

CompressedArrays transpose(Device& device, const Array& indptr, const Array& indices,
                           const Array& data, int64_t columns) {
    check_compressed(indptr, indices, data);
    return target::transpose(device, indptr, indices, data, columns);
}

Array scatter_reduce(Device& device, const std::string& operation, const Array& keys,
                     std::optional<Array> data, int64_t size) {
    require(!data || data->size == keys.size, "keys and data must have the same length");
    return target::scatter_reduce(device, operation, keys, data, size);
}

}  // namespace

Array permute(Device& device, const Array& source, const Array& order, Fault fault) {
    Array out = device.allocate(order.size, source.dtype);
    with_index_and_word(order.dtype, source.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        device.launch<Permute<Index, Word>>(order.size, order.in<Index>(), source.in<Word>(),
                                            source.size, fault, out.out<Word>());
    });
    return out;
}

NumberedKeys number_keys(Device& device, const Array& keys, int64_t limit, Fault fault,
                         DType dtype) {
    NumberedKeys out{device.allocate(keys.size, dtype), device.allocate(keys.size, dtype)};
    with_index(keys.dtype, [&](auto key) {
        with_index(dtype, [&](auto index) {
            using Key = NPS_TYPE(key);
            using Index = NPS_TYPE(index);
            device.launch<NumberKeys<Key, Index>>(keys.size, keys.in<Key>(), limit, fault,
                                                  out.keys.out<Index>(), out.order.out<Index>());
        });
    });
    return out;
}

void sort_by_key(Device& device, NumberedKeys& numbered) {
    Array indptr = device.allocate(2, numbered.keys.dtype);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<SpanAll<Index>>(2, numbered.keys.size, indptr.out<Index>());
    });
    target::sort_segments(device, indptr, numbered.keys, numbered.order, 0);
}

Array generic::scatter_reduce(Device& device, const std::string& operation, const Array& keys,
                              const std::optional<Array>& data, int64_t size) {
    const Groups groups = group(device, keys, size, keys.dtype);
    if (data) {
        return reduce_segments(device, operation, groups.indptr,
                               permute(device, *data, groups.order));
    }
    Array counts = device.allocate(size, groups.indptr.dtype);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<SegmentLengths<Index>>(size, groups.indptr.in<Index>(), counts.out<Index>());
    });
    return counts;
}
NPS_GENERIC(scatter_reduce);

CompressedArrays generic::bucket(Device& device, const Array& keys, const Array& indices,
                                 const Array& data, int64_t rows) {
    const Groups groups = group(device, keys, rows, indices.dtype);
    const Array widened = as_index(device, indices, groups.indptr.dtype);
    return {groups.indptr, permute(device, widened, groups.order),
            permute(device, data, groups.order)};
}
NPS_GENERIC(bucket);

CompressedArrays generic::transpose(Device& device, const Array& indptr, const Array& indices,
                                    const Array& data, int64_t columns) {
    return target::bucket(device, indices, expand_indptr(device, indptr, data.size), data, columns);
}
NPS_GENERIC(transpose);

NPS_PRIMITIVE(bucket);
NPS_PRIMITIVE(scatter_reduce);
NPS_PRIMITIVE(sort_segments);
NPS_PRIMITIVE(transpose);

}  // namespace nps
