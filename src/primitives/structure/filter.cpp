#include "kernels/common/structure/filter.h"

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

Array mark_non_zeros(Device& device, const Array& data) {
    Array mask = device.allocate(data.size, DType::boolean);
    with_ring(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<MarkNonZeros<T>>(data.size, data.in<T>(), mask.out<uint8_t>());
    });
    return mask;
}

CompressedArrays keep_entries(Device& device, const Array& indptr, const Array& indices,
                              const Array& data, std::optional<Array> mask) {
    check_compressed(indptr, indices, data);
    require(!mask || (mask->dtype == DType::boolean && mask->size == data.size),
            "the mask must hold one bool for each entry");
    return target::keep_entries(device, indptr, indices, data, mask, std::nullopt);
}

CompressedArrays sum_duplicates(Device& device, const Array& indptr, const Array& indices,
                                const Array& data) {
    check_compressed(indptr, indices, data);
    return target::sum_duplicates(device, indptr, indices, data);
}

CompressedArrays from_dense(Device& device, const Array& dense, int64_t rows, int64_t columns,
                            DType index_dtype) {
    check_row_count(rows);
    require(columns >= 0 && checked_product(rows, columns) == dense.size,
            "the dense array must have rows * columns elements");
    index_dtype = index_dtype_for(wider_index(index_dtype, index_dtype), columns - 1);
    if (dense.size == 0) {
        Result out(device, rows, 0, index_dtype, dense.dtype);
        device.zero(out.indptr);
        return std::move(out).arrays();
    }
    const Work work = tiles_for(dense.size);
    Array counts = device.allocate(work.items, DType::int64);
    with_ring(dense.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<CountNonZeros<T>>(work, work.items, dense.in<T>(), dense.size,
                                        counts.out<int64_t>());
    });
    const Offsets rooms = size_output(device, counts, DType::int64);
    Result out(device, rows, rooms.total, index_dtype_for(index_dtype, rooms.total), dense.dtype);
    with_index_and_ring(out.indptr.dtype, dense.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<KeepNonZeros<Index, T>>(
            work, work.items, dense.in<T>(), dense.size, columns, rooms.indptr.in<int64_t>(),
            rooms.total, out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<T>());
    });
    return std::move(out).arrays();
}

}  // namespace

CompressedArrays generic::keep_entries(Device& device, const Array& indptr, const Array& indices,
                                       const Array& data, const std::optional<Array>& given,
                                       std::optional<int64_t> known) {
    const int64_t rows = indptr.size - 1;
    const Array mask = given ? *given : mark_non_zeros(device, data);
    const Work work = tiles_for(rows + data.size);
    Array counts = device.allocate(work.items, DType::int64);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<CountMarked<Index>>(work, work.items, indptr.in<Index>(), rows,
                                          mask.in<uint8_t>(), mask.size, counts.out<int64_t>());
    });
    const Offsets rooms = known ? Offsets{scan_counts(device, counts, DType::int64), *known}
                                : size_output(device, counts, DType::int64);
    Result out(device, rows, rooms.total, indptr.dtype, data.dtype);
    with_index_and_word(indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        device.launch<KeepMarked<Index, Word>>(
            work, work.items, indptr.in<Index>(), rows, indices.in<Index>(), data.in<Word>(),
            mask.in<uint8_t>(), mask.size, rooms.indptr.in<int64_t>(), rooms.total,
            out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<Word>());
    });
    return std::move(out).arrays();
}
NPS_GENERIC(keep_entries);

CompressedArrays generic::sum_duplicates(Device& device, const Array& indptr, const Array& indices,
                                         const Array& data) {
    const int64_t rows = indptr.size - 1;
    const Work work = tiles_for(rows + data.size);
    Array counts = device.allocate(work.items, DType::int64);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<CountRuns<Index>>(work, work.items, indptr.in<Index>(), rows,
                                        indices.in<Index>(), indices.size, counts.out<int64_t>());
    });
    const Offsets rooms = size_output(device, counts, DType::int64);
    Result out(device, rows, rooms.total, indptr.dtype, data.dtype);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<SumRuns<Index, T>>(
            work, work.items, indptr.in<Index>(), rows, indices.in<Index>(), data.in<T>(),
            data.size, rooms.indptr.in<int64_t>(), rooms.total, out.indptr.out<Index>(),
            out.indices.out<Index>(), out.data.out<T>());
    });
    return std::move(out).arrays();
}
NPS_GENERIC(sum_duplicates);

NPS_PRIMITIVE(from_dense);
NPS_PRIMITIVE(keep_entries);
NPS_PRIMITIVE(sum_duplicates);

}  // namespace nps
