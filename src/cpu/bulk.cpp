// Passes over whole arrays that NumPy would make on one core.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "src/backend/registry.h"
#include "src/cpu/memory.h"
#include "src/primitives/structure/launch.h"
#include "src/primitives/structure/permute.h"

namespace nps {
namespace {

constexpr int64_t item_bytes = 4096;

Work work_on(const Array& array) { return {array.bytes() / item_bytes + 1, array.bytes() / 16}; }

// The elements that the items [begin, end) of that work stand for.
Array part_of(const Array& array, int64_t begin, int64_t end) {
    const int64_t per_item = item_bytes / width_of(array.dtype);
    return array.slice(begin * per_item, std::min(end * per_item, array.size));
}

void copy_into(Device&, const Array& array, Array& out, int64_t start) {
    require(array.dtype == out.dtype, "the arrays must have the same dtype");
    require(start >= 0 && start <= out.size - array.size, "the copy must lie within out");
    parallel_ranges(work_on(array), [&](int64_t begin, int64_t end) {
        const Array part = part_of(array, begin, end);
        write_out(out, start + begin * item_bytes / width_of(array.dtype), part.data, part.size);
    });
}

Array copy_array(Device& device, const Array& array) {
    Array copy = device.allocate(array.size, array.dtype);
    copy_into(device, array, copy, 0);
    return copy;
}

int64_t same_bytes(Device&, const Array& a, const Array& b) {
    if (a.dtype != b.dtype || a.size != b.size) return false;
    std::atomic<bool> same{true};
    parallel_ranges(work_on(a), [&](int64_t begin, int64_t end) {
        const Array part = part_of(a, begin, end);
        if (part.size > 0 && std::memcmp(part.data, part_of(b, begin, end).data, part.bytes()) != 0)
            same = false;
    });
    return same;
}

// The positions may be a matrix's indices, which nothing has checked yet.
Array take_values(Device& device, const Array& values, const Array& positions) {
    return permute(device, values, positions, Fault::bad_index);
}

// The row-major copy of a matrix whose element (i, j) is source[i * down + j * across].
Array copy_matrix(Device& device, const Array& source, int64_t rows, int64_t columns, int64_t down,
                  int64_t across) {
    require(rows > 0 && columns > 0 && down >= 0 && across >= 0 &&
                __int128_t{rows - 1} * down + __int128_t{columns - 1} * across < source.size,
            "the matrix must lie within its memory");
    Array copy = device.allocate(checked_product(rows, columns), source.dtype);
    // A tile's lines, read and written, stay in the cache until all of each is used.
    const int64_t height = 64, width = across == 1 ? item_bytes : 16;
    const int64_t beside = (columns - 1) / width + 1, tiles = ((rows - 1) / height + 1) * beside;
    with_word(source.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        parallel_ranges({tiles, copy.size}, [&](int64_t begin, int64_t end) {
            for (int64_t tile = begin; tile < end; ++tile) {
                const int64_t top = tile / beside * height, left = tile % beside * width;
                const int64_t count = std::min(width, columns - left), step = across;
                for (int64_t i = top; i < std::min(top + height, rows); ++i) {
                    const Word* const from = source.in<Word>() + i * down + left * step;
                    Word* const to = copy.out<Word>() + i * columns + left;
                    for (int64_t j = 0; j < count; ++j) to[j] = from[j * step];
                }
            }
        });
    });
    return copy;
}

}  // namespace

NPS_PRIMITIVE(copy_array);
NPS_PRIMITIVE(copy_into);
NPS_PRIMITIVE(copy_matrix);
NPS_PRIMITIVE(same_bytes);
NPS_PRIMITIVE(take_values);

}  // namespace nps
