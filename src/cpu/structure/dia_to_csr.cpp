// The non-zeros of a dia matrix as csr. Threads share strips of rows, which they count and then
// write.

#include <algorithm>
#include <vector>

#include "src/backend/registry.h"
#include "src/cpu/structure/diagonals.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t strip = 256;

template <class T>
int64_t count_strip(const std::vector<Diagonal>& diagonals, const T* data, int64_t top) {
    int64_t count = 0;
    for (const Diagonal& each : diagonals) {
        const Segment part = each.rows_within(top, top + strip);
        for (int64_t i = part.begin; i < part.end; ++i) count += !is_zero(data[i + each.in_data]);
    }
    return count;
}

template <class Index, class T>
void write_strip(const std::vector<Diagonal>& diagonals, const T* data, Segment rows, Segment room,
                 Index* indptr, Index* indices, T* values) {
    // Only the diagonals that cross the strip, so that short ones cost no more than their length.
    std::vector<Diagonal> crossing;
    for (const Diagonal& each : diagonals) {
        const Segment part = each.rows_within(rows.begin, rows.end);
        if (part.begin < part.end) crossing.push_back(each);
    }
    const int64_t height = rows.end - rows.begin, width = crossing.size();
    if (room.end - room.begin == height * width) {
        // Every diagonal fills the strip and has no zero, so each entry's place is known.
        for (int64_t d = 0; d < width; ++d) {
            const Diagonal each = crossing[d];
            for (int64_t i = rows.begin, p = room.begin + d; i < rows.end; ++i, p += width)
                indices[p] = static_cast<Index>(i + each.offset),
                values[p] = data[i + each.in_data];
        }
        for (int64_t k = 1; k <= height; ++k)
            indptr[rows.begin + k] = static_cast<Index>(room.begin + k * width);
        return;
    }
    int64_t p = room.begin;
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        for (const Diagonal& each : crossing) {
            if (i < each.rows.begin || i >= each.rows.end) continue;
            const T value = data[i + each.in_data];
            if (p < room.end) indices[p] = static_cast<Index>(i + each.offset), values[p] = value;
            p += !is_zero(value);
        }
        indptr[i + 1] = static_cast<Index>(p);
    }
    if (p != room.end) raise_if(Fault::changed);
}

CompressedArrays dia_to_csr(Device& device, const Array& data, const std::vector<int64_t>& offsets,
                            int64_t rows, int64_t columns, bool transposed) {
    record_kernel("dia_to_csr");
    require(rows >= 0 && columns >= 0, "a dimension cannot be negative");
    const int64_t height = transposed ? columns : rows, strips = height / strip + 1;
    check_row_count(height);
    auto diagonals = diagonals_of(offsets, data.size, rows, columns, transposed);
    std::sort(diagonals.begin(), diagonals.end(),
              [](const Diagonal& a, const Diagonal& b) { return a.offset < b.offset; });
    const Work work(strips, height + entries_of(diagonals));

    Array counts = device.allocate(strips, DType::int64);
    parallel_ranges(work, [&](int64_t begin, int64_t end) {
        with_ring(data.dtype, [&](auto value) {
            for (int64_t k = begin; k < end; ++k) {
                counts.out<int64_t>()[k] =
                    count_strip(diagonals, data.in<NPS_TYPE(value)>(), k * strip);
            }
        });
    });
    const Offsets rooms = size_output(device, counts, DType::int64);
    const DType index = index_dtype_for(DType::int32, std::max({rows, columns, rooms.total}));
    Result out(device, height, rooms.total, index, data.dtype);
    with_index_and_ring(index, data.dtype, [&](auto index_type, auto value) {
        using Index = NPS_TYPE(index_type);
        using T = NPS_TYPE(value);
        *out.indptr.out<Index>() = 0;
        parallel_ranges(work, [&](int64_t begin, int64_t end) {
            for (int64_t k = begin; k < end; ++k) {
                write_strip(diagonals, data.in<T>(), {k * strip, std::min((k + 1) * strip, height)},
                            load_segment<int64_t>(rooms.indptr.in<int64_t>(), k),
                            out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<T>());
            }
        });
    });
    return std::move(out).arrays();
}

}  // namespace

NPS_PRIMITIVE(dia_to_csr);

}  // namespace nps
