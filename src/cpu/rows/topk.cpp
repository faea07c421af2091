// Marks each row's largest values, and keeps the marked. Threads share whole rows.
#include <algorithm>

#include "src/cpu/kernels/largest.h"
#include "src/cpu/rows/for_rows.h"
#include "src/primitives/fused/steps.h"

namespace nps {

CompressedArrays target::topk(Device& device, const Operand& matrix, const Largest& wanted) {
    record_kernel("topk");
    const Array& data = matrix.data;
    Array marks = device.allocate(data.size, DType::boolean);
    for_row_ranges(matrix.indptr, marks.size, 4, [&](const RowRange& range) {
        const auto finder = NPS_FOR_ISA(make_largest_finder)(wanted.count, wanted.threshold);
        const int64_t width = width_of(data.dtype);
        range.for_each([&](int64_t, Segment row) {
            const int64_t size = row.end - row.begin;
            if (size > INT32_MAX)
                throw Error(ErrorKind::overflow, "topk takes rows of at most 2**31 - 1 entries");
            const auto [at, count] = finder->find(data.in<char>() + row.begin * width, size);
            uint8_t* const kept = marks.out<uint8_t>() + row.begin;
            std::fill_n(kept, size, count == size);
            if (count < size)
                for (int64_t i = 0; i < count; ++i) kept[at[i]] = 1;
        });
    });
    return target::keep_entries(device, matrix.indptr, matrix.indices, data, marks, std::nullopt);
}

}  // namespace nps
