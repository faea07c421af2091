#include "kernels/ascend950/digits.h"
#include "kernels/ascend950/expand.h"
#include "src/ascend950/grid.h"
#include "src/ascend950/steps.h"

namespace nps {
namespace {

template <class Rows>
void expand(Device& device, const char* name, const Array& bounds, int64_t rows, Array& out) {
    const BlockGrid grid = BlockGrid::spread(device, rows + out.size, kStepsPerLane);
    NPS_LAUNCH(device, name, (rows_of_entries<Rows>), grid.blocks, 0, grid.threads,
               bounds.in<uint8_t>(), is_wide(bounds), rows, out.size, out.out<uint8_t>(),
               is_wide(out), device.fault_word());
}

int32_t moved_width(const Array& array) { return array.size > 0 ? width_of(array.dtype) : 0; }

Keyed sort_by_digit(Device& device, const Keyed& in, int64_t limit, int32_t shift, int32_t bits) {
    const int64_t size = in.keys.size;
    const BlockGrid grid(device, size, kTilePerThread);
    Array counts = device.allocate(int64_t{grid.blocks} << bits, DType::int32);
    NPS_LAUNCH(device, "digit_count", (digits::count), grid.blocks,
               shared_bytes<int32_t>(1 << bits), grid.threads, in.keys.in<uint8_t>(),
               is_wide(in.keys), size, limit, shift, bits, device.fault_word(),
               counts.out<int32_t>());
    const Array offsets = scan_counts(device, counts, DType::int64);

    Keyed out{device.allocate(size, index_dtype_for(DType::int32, limit - 1)),
              device.allocate(in.labels.size, in.labels.dtype),
              device.allocate(in.values.size, in.values.dtype)};
    const size_t digit_bytes =
        digits::kBytesPerDigit + digits::kBytesPerWarpAndDigit * grid.threads / kWarpSize;
    const size_t ub_bytes =
        shared_bytes<uint8_t>(digits::kBytesPerThread * grid.threads + (digit_bytes << bits));
    NPS_LAUNCH(device, "digit_move", (digits::move), grid.blocks, ub_bytes, grid.threads, ub_bytes,
               in.keys.in<uint8_t>(), is_wide(in.keys), size, limit, shift, bits,
               device.fault_word(), offsets.in<int64_t>(), out.keys.out<uint8_t>(),
               is_wide(out.keys), in.labels.in<uint8_t>(), out.labels.out<uint8_t>(),
               moved_width(in.labels), in.values.in<uint8_t>(), out.values.out<uint8_t>(),
               moved_width(in.values));
    return out;
}

}  // namespace

Keyed sort_by_digits(Device& device, Keyed entries, int64_t limit, int32_t lowest_bit) {
    const int32_t end = std::max(bits_below(limit), lowest_bit + 1);
    for (int32_t shift = lowest_bit; shift < end;) {
        const int64_t passes = divide_up(end - shift, digits::kMostBits);
        const int32_t bits = std::max<int32_t>(divide_up(end - shift, passes), digits::kLeastBits);
        entries = sort_by_digit(device, entries, limit, shift, bits);
        shift += bits;
    }
    return entries;
}

Array target::expand_rows(Device& device, const Array& indptr, int64_t entries) {
    Array out = device.allocate(entries, indptr.dtype);
    expand<IndptrRows>(device, "expand_indptr", indptr, indptr.size - 1, out);
    return out;
}

CompressedArrays target::bucket(Device& device, const Array& keys, const Array& indices,
                                const Array& data, int64_t rows) {
    check_row_count(rows);
    with_word(data.dtype, [](auto) {});  // refuses any other width
    const DType dtype = index_dtype_for(wider_index(keys.dtype, indices.dtype), keys.size);
    Array indptr = device.allocate(rows + 1, dtype);
    if (keys.size == 0) {
        device.zero(indptr);
        return {indptr, device.allocate(0, dtype), device.allocate(0, data.dtype)};
    }
    const Keyed sorted =
        sort_by_digits(device, {keys, as_index(device, indices, dtype), data}, rows);
    expand<KeysAsRows>(device, "find_key_starts", sorted.keys, keys.size + 1, indptr);
    return {indptr, sorted.labels, sorted.values};
}

}  // namespace nps
