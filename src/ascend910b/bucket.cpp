#include "kernels/ascend910b/vector/structure/bucket.h"
#include "src/ascend910b/structure.h"

namespace nps {
namespace {

struct Destination {
    uint8_t* keys;
    uint8_t* indices;
    uint8_t* data;
};

// Sorts `size` entries into `out`, by keys below `limit`; `sorted_keys` is out.keys with its ends.
void sort_by_digits(Device& device, const Array& keys, const Array& indices, const Array& data,
                    int64_t limit, Destination out, Array& sorted_keys) {
    const int64_t size = keys.size, index_width = width_of(indices.dtype);
    const int64_t width = width_of(data.dtype), pitch = divide_up(size, 128) * 128;
    const int64_t full_tile = std::max(index_width, width) <= 4 ? vec::kTile : vec::kTile / 2;
    const int64_t tile = std::min(full_tile, pitch);
    const auto launch = [&](auto kernel, int64_t steps, auto... arguments) {
        const int64_t span = divide_up(divide_up(steps, tile), device.vector_cores()) * tile;
        device.launch<decltype(kernel)>({divide_up(steps, span), INT32_MAX}, span, steps, tile,
                                        index_width, width, arguments...);
    };
    const auto sort_first = [&](int64_t bits, int32_t* table, Destination to) {
        launch(vec::SortFirstDigit(), size, bits, table, limit, keys.in<uint8_t>(),
               indices.in<uint8_t>(), data.in<uint8_t>(), to.keys, to.indices, to.data,
               sorted_keys.out<int32_t>());
    };
    if (size <= tile) return sort_first(vec::kKeyBits, nullptr, out);

    // A tile's pieces may make a quarter of its steps.
    const int64_t weight = vec::piece_weight(data.dtype);
    const int64_t key_bits = 64 - __builtin_clzll(limit);
    const int64_t passes = divide_up(key_bits, __builtin_ctzll(tile / (4 * weight)));
    Array scratch, offsets, sources;
    int64_t steps = size;
    for (int64_t pass = 0, shift = 0; pass <= passes; ++pass) {
        const bool sorts = pass < passes;
        const int64_t bits = sorts ? divide_up(key_bits - shift, passes - pass) : 0;
        const int64_t pieces = sorts ? divide_up(steps, tile) << bits : 0;
        Array table = device.allocate(2 * pieces, DType::int32);
        Array next = device.allocate(sorts ? pitch * (4 + index_width + width) : 0, DType::uint8);
        uint8_t* const first = next.out<uint8_t>();
        const Destination to =
            sorts ? Destination{first, first + 4 * pitch, first + (4 + index_width) * pitch} : out;
        if (pass == 0) {
            sort_first(bits, table.out<int32_t>(), to);
        } else {
            launch(vec::SortNextDigit(), steps, shift, bits, sorts ? table.out<int32_t>() : nullptr,
                   offsets.in<int32_t>(), sources.in<int32_t>(), sources.size,
                   scratch.in<uint8_t>(), pitch, to.keys, to.indices, to.data);
        }
        if (!sorts) return;
        scratch = next;
        offsets = scan_counts(device, table.slice(0, pieces), DType::int32);
        sources = table.slice(pieces, 2 * pieces);
        steps = size + weight * offsets.size;
        shift += bits;
    }
}

bool suits_digits(const Array& data, int64_t rows) {
    return rows > 0 && data.size > 0 && vec::fits_tiles(rows, data.size) &&
           vec::has_kernels(data.dtype);
}

}  // namespace

CompressedArrays target::bucket(Device& device, const Array& keys, const Array& indices,
                                const Array& data, int64_t rows) {
    if (!suits_digits(data, rows)) return generic::bucket(device, keys, indices, data, rows);
    const DType dtype = wider_index(keys.dtype, indices.dtype);
    Array indptr = device.allocate(rows + 1, DType::int32);
    Array out_indices = device.allocate(data.size, indices.dtype);
    Array out_data = device.allocate(data.size, data.dtype);
    Array sorted_keys = device.allocate(data.size + 2, DType::int32);
    const Destination out = {sorted_keys.slice(1, data.size).out<uint8_t>(),
                             out_indices.out<uint8_t>(), out_data.out<uint8_t>()};
    sort_by_digits(device, vec::converted(device, keys, DType::int32), indices, data, rows, out,
                   sorted_keys);
    vec::expand_checked(device, nullptr, sorted_keys, indptr);
    return {vec::converted(device, indptr, dtype), vec::converted(device, out_indices, dtype),
            out_data};
}

// The rows travel as int32, whatever the index dtype.
CompressedArrays target::transpose(Device& device, const Array& indptr, const Array& indices,
                                   const Array& data, int64_t columns) {
    if (!suits_digits(data, columns) || !vec::fits_tiles(indptr.size, data.size)) {
        return generic::transpose(device, indptr, indices, data, columns);
    }
    Array rows = device.allocate(data.size, DType::int32);
    vec::IndptrChecker checker(device);
    vec::expand_checked(device, checker.is_broken(), checker.checked(indptr, data.size), rows);
    return target::bucket(device, indices, rows, data, columns);
}

}  // namespace nps
