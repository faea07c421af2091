// A run of whole rows is one stretch of each array, so it is copied without counting. The checks
// read the copy, which no other thread can be editing.

#include <algorithm>
#include <limits>

#include "src/cpu/memory.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// So much is copied at a time that the check still finds it in the cache.
constexpr int64_t block = 4096;

template <class Index>
CompressedArrays copy_rows(Device& device, const Index* starts, int64_t rows, const Array& indices,
                           const Array& data, int64_t columns) {
    const Segment span = {starts[0], starts[rows]};
    if (!within(span, data.size)) raise_if(Fault::bad_indptr);
    Result out(device, rows, span.end - span.begin, indices.dtype, data.dtype);
    Index* const indptr = out.indptr.out<Index>();
    const Index first = static_cast<Index>(span.begin);
    parallel_ranges({rows, rows / 2}, [=](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) indptr[i] = subtract(starts[i], first);
    });
    indptr[0] = 0;
    indptr[rows] = static_cast<Index>(out.data.size);
    parallel_ranges({rows, rows / 2}, [=](int64_t begin, int64_t end) {
        Index falls = 0;
        for (int64_t i = begin; i < end; ++i) falls |= indptr[i + 1] < indptr[i];
        if (falls) raise_if(Fault::bad_indptr);
    });

    const Index last = std::min<int64_t>(columns - 1, std::numeric_limits<Index>::max());
    parallel_ranges(out.data.size, [&](int64_t begin, int64_t end) {
        for (int64_t p = begin; p < end; p += block) {
            const int64_t count = std::min(block, end - p);
            const Index* const from = indices.in<Index>() + span.begin + p;
            Index* const to = out.indices.out<Index>() + p;
            std::copy_n(from, count, to);
            Index outside = 0;
            for (int64_t k = 0; k < count; ++k) outside |= (to[k] < 0) | (to[k] > last);
            if (outside) raise_if(Fault::bad_index);
        }
        write_out(out.data, begin, data.slice(span.begin + begin, span.begin + end).data,
                  end - begin);
    });
    return std::move(out).arrays();
}

}  // namespace

CompressedArrays target::slice_block(Device& device, const Array& indptr, const Array& indices,
                                     const Array& data, int64_t columns, Slice of_rows,
                                     Slice of_columns) {
    const bool whole = of_columns.first == 0 && of_columns.step == 1 && of_columns.count == columns;
    if (!whole || of_rows.step != 1 || of_rows.count == 0)
        return generic::slice_block(device, indptr, indices, data, columns, of_rows, of_columns);
    record_kernel("slice_rows");
    return with_index(indptr.dtype, [&](auto index) {
        return copy_rows(device, indptr.in<NPS_TYPE(index)>() + of_rows.first, of_rows.count,
                         indices, data, columns);
    });
}

}  // namespace nps
