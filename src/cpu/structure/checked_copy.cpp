// Copies a compressed matrix and checks the copy, which no other thread can be editing. Threads
// take equal ranges, and check each block of indices while it is still in the cache.

#include <algorithm>
#include <limits>

#include "src/backend/registry.h"
#include "src/cpu/memory.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t block = 4096;

template <class Index>
void copy_offsets(const Index* from, int64_t rows, int64_t entries, Index* to) {
    std::copy_n(from, rows + 1, to);
    Index falls = to[0] != 0 || to[rows] != entries;
    for (int64_t i = 0; i < rows; ++i) falls |= to[i + 1] < to[i];
    if (falls) raise_if(Fault::bad_indptr);
}

template <class Index>
void copy_indices(const Index* from, Segment span, int64_t columns, Index* to) {
    const Index last = std::min<int64_t>(columns - 1, std::numeric_limits<Index>::max());
    for (int64_t first = span.begin; first < span.end; first += block) {
        const int64_t end = std::min(first + block, span.end);
        std::copy(from + first, from + end, to + first);
        Index outside = 0;
        for (int64_t p = first; p < end; ++p) outside |= (to[p] < 0) | (to[p] > last);
        if (outside) raise_if(Fault::bad_index);
    }
}

CompressedArrays checked_copy(Device& device, const Array& indptr, const Array& indices,
                              const Array& data, int64_t columns) {
    record_kernel("checked_copy");
    const int64_t rows = check_compressed(indptr, indices, data);
    require(columns >= 0, "a dimension cannot be negative");
    Result out(device, rows, data.size, indices.dtype, data.dtype);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        copy_offsets(indptr.in<Index>(), rows, data.size, out.indptr.out<Index>());
        parallel_ranges(data.size, [&](int64_t begin, int64_t end) {
            copy_indices(indices.in<Index>(), {begin, end}, columns, out.indices.out<Index>());
            write_out(out.data, begin, data.slice(begin, end).data, end - begin);
        });
    });
    return std::move(out).arrays();
}

}  // namespace

NPS_PRIMITIVE(checked_copy);

}  // namespace nps
