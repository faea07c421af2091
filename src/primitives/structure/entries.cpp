#include "kernels/common/structure/entries.h"

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t steps_per_search = 16;

// How many columns have a factor in every one of the rows.
int64_t columns_with_factors(int64_t rows, int64_t factors, int64_t row_stride,
                             int64_t column_stride) {
    require(row_stride >= 0 && column_stride >= 0, "strides cannot be negative");
    if (rows == 0 || factors == 0) return 0;
    const int64_t spare = factors - 1 - checked_product(rows - 1, row_stride);
    require(spare >= 0, "there are too few factors for the matrix's rows");
    return column_stride == 0 ? INT64_MAX : spare / column_stride + 1;
}

Array scale(Device& device, const Array& indptr, const Array& indices, const Array& data,
            const Array& factors, int64_t row_stride, int64_t column_stride) {
    const int64_t rows = check_compressed(indptr, indices, data);
    require(factors.dtype == data.dtype, "data and factors must have the same dtype");
    const int64_t columns = columns_with_factors(rows, factors.size, row_stride, column_stride);
    if (columns == 0) row_stride = 0;
    const Work work = tiles_for(rows + data.size);
    Array out = device.allocate(data.size, data.dtype);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<ScaleEntries<Index, T>>(
            work, work.items, indptr.in<Index>(), rows, indices.in<Index>(), data.in<T>(),
            data.size, factors.in<T>(), columns, row_stride, column_stride, out.out<T>());
    });
    return out;
}

Array find_entries(Device& device, const Array& indptr, const Array& indices, const Array& rows,
                   const Array& at) {
    const int64_t row_count = check_pattern(indptr, indices);
    require(rows.size == at.size, "there must be one row for each index");
    const DType key_dtype = wider_index(rows.dtype, at.dtype);
    const Array wanted_rows = as_index(device, rows, key_dtype);
    const Array wanted_indices = as_index(device, at, key_dtype);
    Array out = device.allocate(at.size, indptr.dtype);
    with_index(indptr.dtype, [&](auto index) {
        with_index(key_dtype, [&](auto key) {
            using Index = NPS_TYPE(index);
            using Key = NPS_TYPE(key);
            device.launch<FindEntries<Index, Key>>(
                {at.size, at.size * steps_per_search}, indptr.in<Index>(), row_count,
                indices.in<Index>(), indices.size, wanted_rows.in<Key>(), wanted_indices.in<Key>(),
                out.out<Index>());
        });
    });
    return out;
}

}  // namespace

DType wider_index(DType first, DType second) {
    const auto is_wide = [](auto index) { return sizeof(NPS_TYPE(index)) == sizeof(int64_t); };
    const bool first_is_wide = with_index(first, is_wide);
    return with_index(second, is_wide) || first_is_wide ? DType::int64 : DType::int32;
}

Array as_index(Device& device, const Array& indices, DType dtype) {
    if (wider_index(indices.dtype, dtype) == indices.dtype) return indices;
    Array wide = device.allocate(indices.size, DType::int64);
    device.launch<WidenIndices>(indices.size, indices.in<int32_t>(), wide.out<int64_t>());
    return wide;
}

Array expand_indptr(Device& device, const Array& indptr, int64_t entries) {
    const int64_t rows = check_pattern(indptr, indptr);
    return target::expand_rows(
        device, as_index(device, indptr, index_dtype_for(indptr.dtype, rows - 1)), entries);
}

Array generic::expand_rows(Device& device, const Array& offsets, int64_t entries) {
    const int64_t rows = offsets.size - 1;
    Array out = device.allocate(entries, offsets.dtype);
    const Work work = tiles_for(rows + entries);
    with_index(offsets.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<ExpandIndptr<Index>>(work, work.items, offsets.in<Index>(), rows, entries,
                                           out.out<Index>());
    });
    return out;
}
NPS_GENERIC(expand_rows);

NPS_PRIMITIVE(expand_indptr);
NPS_PRIMITIVE(find_entries);
NPS_PRIMITIVE(scale);

}  // namespace nps
