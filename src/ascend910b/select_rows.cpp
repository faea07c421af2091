#include "kernels/ascend910b/vector/structure/select_rows.h"
#include "kernels/ascend910b/vector/structure/slice.h"
#include "src/ascend910b/structure.h"

namespace nps {
namespace {

// The starts and lengths of the listed rows or, with no list, of a slice.
std::pair<Array, Array> locate(Device& device, const Array& indptr, int64_t entries,
                               const int32_t* list, Slice rows) {
    Array starts = device.allocate(rows.count, DType::int32);
    Array lengths = device.allocate(rows.count, DType::int32);
    const Array narrow = vec::converted(device, indptr, DType::int32);
    const Spans spans(device, rows.count);
    device.launch<vec::LocateRows>(spans.work(), spans.length, rows.count, list, rows.first,
                                   rows.step, narrow.in<uint8_t>(), indptr.size - 1, entries,
                                   starts.out<int32_t>(), lengths.out<int32_t>());
    return {starts, lengths};
}

}  // namespace

CompressedArrays target::select_rows(Device& device, const Array& indptr, const Array& indices,
                                     const Array& data, const Array& listed) {
    const int64_t count = listed.size;
    if (!vec::fits_tiles(std::max(indptr.size, count), data.size) ||
        !vec::has_kernels(data.dtype)) {
        return generic::select_rows(device, indptr, indices, data, listed);
    }
    const DType dtype = indptr.dtype;
    const Array list = vec::converted(device, listed, DType::int32);
    const auto [starts, lengths] =
        locate(device, indptr, data.size, list.in<int32_t>(), {0, 0, count});
    const Offsets picked = size_output(device, lengths, DType::int32);
    if (!vec::fits_tiles(count, picked.total)) {
        return generic::select_rows(device, indptr, indices, data, listed);
    }
    Array out_indices = device.allocate(picked.total, dtype);
    Array out_data = device.allocate(picked.total, data.dtype);
    const int64_t steps = picked.total + vec::piece_weight(data.dtype) * (count + 1);
    const Spans spans(device, steps);
    device.launch<vec::CopyPickedRows>(
        spans.work(), spans.length, steps, picked.indptr.in<int32_t>(), starts.in<int32_t>(), count,
        width_of(dtype), indices.in<uint8_t>(), width_of(data.dtype), data.in<uint8_t>(),
        out_indices.out<uint8_t>(), out_data.out<uint8_t>());
    return {vec::converted(device, picked.indptr, dtype), out_indices, out_data};
}

CompressedArrays target::slice_block(Device& device, const Array& indptr, const Array& indices,
                                     const Array& data, int64_t columns, Slice of_rows,
                                     Slice of_columns) {
    const int64_t rows = of_rows.count, first = of_columns.first;
    const bool is_range =
        of_columns.step == 1 && of_columns.count > 0 && 0 <= first && first < columns;
    if (!is_range || columns >= INT32_MAX || !vec::fits_tiles(indptr.size, data.size) ||
        !vec::has_kernels(data.dtype)) {
        return generic::slice_block(device, indptr, indices, data, columns, of_rows, of_columns);
    }
    const int64_t last = first + std::min(of_columns.count, columns - first) - 1;
    const std::pair<Array, Array> found = locate(device, indptr, data.size, nullptr, of_rows);
    Array picked = device.allocate(rows + 1, DType::int32);
    const Array total = target::scan(device, found.second, picked);
    const int64_t cores = Spans(device, rows + data.size).count;
    Array tallies = device.allocate(cores * vec::tally::fields, DType::int64);
    device.zero(tallies);
    const auto launch = [&](int32_t* out_indptr, uint8_t* out_indices, uint8_t* out_data) {
        launch_on_cores<vec::SliceColumns>(
            device, cores, picked.in<int32_t>(), found.first.in<int32_t>(), rows,
            total.in<int64_t>(), data.size, width_of(indices.dtype), indices.in<uint8_t>(),
            width_of(data.dtype), data.in<uint8_t>(), columns, first, last, tallies.out<int64_t>(),
            out_indptr, out_indices, out_data);
    };
    launch(nullptr, nullptr, nullptr);
    const int64_t kept = vec::read_total(device, tallies);
    Array out_indptr = device.allocate(rows + 1, DType::int32);
    Array out_indices = device.allocate(kept, indices.dtype);
    Array out_data = device.allocate(kept, data.dtype);
    launch(out_indptr.out<int32_t>(), out_indices.out<uint8_t>(), out_data.out<uint8_t>());
    return {vec::converted(device, out_indptr, indptr.dtype), out_indices, out_data};
}

}  // namespace nps
