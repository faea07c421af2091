#include "kernels/common/structure/select_rows.h"

#include <algorithm>

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// Each listed row is likely to miss the cache.
constexpr int64_t steps_per_listed_row = 8;

CompressedArrays select_rows(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, const Array& listed) {
    check_compressed(indptr, indices, data);
    wider_index(indptr.dtype, listed.dtype);  // refuses any other dtype
    return target::select_rows(device, indptr, indices, data, listed);
}

void check_row_slice(int64_t first, int64_t step, int64_t count, int64_t rows) {
    require(count >= 0 && step != 0, "a slice needs a step, and cannot have a negative length");
    if (count == 0) return;
    int64_t last;
    if (__builtin_mul_overflow(count - 1, step, &last) ||
        __builtin_add_overflow(first, last, &last) || std::min(first, last) < 0 ||
        std::max(first, last) >= rows) {
        raise_if(Fault::bad_selection);
    }
}

// Only the device knows how many entries the picked rows hold. To ask would be a second wait, so
// Ascend gets tiles for all the entries, but no more than it runs at once.
Work slice_tiles(Device& device, const Array& picked, int64_t entries) {
    const int64_t count = picked.size - 1;
    if (Device::is_host) {
        return tiles_for(count + std::clamp<int64_t>(device.read(picked, count), 0, entries));
    }
    const Work all = tiles_for(count + entries);
    return {std::min(all.items, device.parallelism()), count + entries};
}

CompressedArrays slice_block(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, int64_t columns, int64_t first_row,
                             int64_t row_step, int64_t count, int64_t first, int64_t step,
                             int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    require(columns >= 0, "a dimension cannot be negative");
    check_row_slice(first_row, row_step, count, rows);
    require(width >= 0 && step != 0 && step != INT64_MIN,
            "a slice needs a step, and cannot have a negative length");
    // Counted from the far end of a matrix this wide, a narrow index has a wide place.
    if (step < 0 && indptr.dtype == DType::int32 && width - 1 > INT32_MAX) {
        return slice_block(device, as_index(device, indptr, DType::int64),
                           as_index(device, indices, DType::int64), data, columns, first_row,
                           row_step, count, first, step, width);
    }
    return target::slice_block(device, indptr, indices, data, columns, {first_row, row_step, count},
                               {first, step, width});
}

}  // namespace

CompressedArrays generic::select_rows(Device& device, const Array& indptr, const Array& indices,
                                      const Array& data, const Array& listed) {
    const int64_t rows = indptr.size - 1, count = listed.size;
    Array starts = device.allocate(count, indptr.dtype);
    Array lengths = device.allocate(count, indptr.dtype);
    with_index(indptr.dtype, [&](auto index) {
        with_index(listed.dtype, [&](auto key) {
            using Index = NPS_TYPE(index);
            using Key = NPS_TYPE(key);
            device.launch<LocateListedRows<Index, Key>>(
                {count, count * steps_per_listed_row}, listed.in<Key>(), indptr.in<Index>(), rows,
                data.size, starts.out<Index>(), lengths.out<Index>());
        });
    });
    const Offsets picked = size_output(device, lengths, indptr.dtype);
    const DType dtype = picked.indptr.dtype;
    Array out_indices = device.allocate(picked.total, dtype);
    Array out_data = device.allocate(picked.total, data.dtype);
    const Array source = as_index(device, indices, dtype);
    starts = as_index(device, starts, dtype);
    const Work work = tiles_for(count * steps_per_listed_row + picked.total);
    with_index_and_word(dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        device.launch<CopyRows<Index, Word>>(work, work.items, picked.indptr.in<Index>(),
                                             starts.in<Index>(), count, picked.total,
                                             source.in<Index>(), data.in<Word>(), data.size,
                                             out_indices.out<Index>(), out_data.out<Word>());
    });
    return {picked.indptr, out_indices, out_data};
}
NPS_GENERIC(select_rows);

CompressedArrays generic::slice_block(Device& device, const Array& indptr, const Array& indices,
                                      const Array& data, int64_t columns, Slice of_rows,
                                      Slice of_columns) {
    const int64_t rows = indptr.size - 1, count = of_rows.count;
    const int64_t first = of_columns.first, step = of_columns.step, width = of_columns.count;
    Array starts = device.allocate(count, indptr.dtype);
    Array lengths = device.allocate(count, indptr.dtype);
    return with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<LocateSlicedRows<Index>>(count, of_rows.first, of_rows.step,
                                               indptr.in<Index>(), rows, data.size,
                                               starts.out<Index>(), lengths.out<Index>());
        const Array picked = scan_counts(device, lengths, indptr.dtype);
        const Work work = slice_tiles(device, picked, data.size);
        Array counts = device.allocate(work.items, DType::int64);
        device.launch<CountSliced<Index>>(work, work.items, picked.in<Index>(), starts.in<Index>(),
                                          count, indices.in<Index>(), indices.size, columns, first,
                                          step, width, counts.out<int64_t>());
        const Offsets rooms = size_output(device, counts, DType::int64);
        Result out(device, count, rooms.total, indptr.dtype, data.dtype);
        with_word(data.dtype, [&](auto word) {
            using Word = NPS_TYPE(word);
            device.launch<KeepSliced<Index, Word>>(
                work, work.items, picked.in<Index>(), starts.in<Index>(), count,
                indices.in<Index>(), data.in<Word>(), data.size, first, step, width,
                rooms.indptr.in<int64_t>(), rooms.total, out.indptr.out<Index>(),
                out.indices.out<Index>(), out.data.out<Word>());
        });
        return std::move(out).arrays();
    });
}
NPS_GENERIC(slice_block);

NPS_PRIMITIVE(select_rows);
NPS_PRIMITIVE(slice_block);

}  // namespace nps
