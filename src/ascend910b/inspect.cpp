#include <algorithm>

#include "kernels/ascend910b/vector/drop_zeros.h"
#include "kernels/ascend910b/vector/inspect.h"
#include "src/ascend910b/spans.h"
#include "src/primitives/structure/launch.h"
#include "src/primitives/vector_paths.h"

namespace nps::vector_paths {

std::optional<Array> count_flaws(Device& device, const Array& indptr, const Array& indices,
                                 int64_t columns, int64_t base) {
    // A narrowed index saturates at INT32_MAX, which must then be outside.
    if (indices.dtype == DType::int64 && columns > INT32_MAX - base) return std::nullopt;
    if (columns == 0) return std::nullopt;
    const auto largest = static_cast<int32_t>(std::min(columns - 1, INT32_MAX - base) + base);
    const Spans spans(device, indptr.size + indices.size);
    Array counts = device.allocate(spans.count * inspection::kinds, DType::int64);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<vec::CountFlaws<Index>>(spans.work(), spans.count, indptr.in<Index>(),
                                              indptr.size - 1, indices.in<Index>(), indices.size,
                                              base, largest, counts.out<int64_t>());
    });
    return counts;
}

std::optional<CompressedArrays> drop_zeros(Device& device, const Array& indptr,
                                           const Array& indices, const Array& data, int64_t zeros) {
    if (indices.dtype != DType::int32 || data.dtype != DType::float32 || data.size == 0) {
        return std::nullopt;
    }
    const Spans spans(device, data.size);
    const int64_t rows = indptr.size - 1;
    Array counts = device.allocate(spans.count, DType::int64);
    device.launch<vec::CountNonZeros>(spans.work(), spans.length, data.size, data.in<int32_t>(),
                                      counts.out<int64_t>());
    const Array rooms = scan_counts(device, counts, DType::int64);
    Result out(device, rows, data.size - zeros, indptr.dtype, data.dtype);
    device.launch<vec::DropZeros>(spans.work(), spans.length, data.size, indptr.in<int32_t>(), rows,
                                  indices.in<int32_t>(), data.in<int32_t>(), rooms.in<int64_t>(),
                                  out.data.size, out.indptr.out<int32_t>(),
                                  out.indices.out<int32_t>(), out.data.out<int32_t>());
    return std::move(out).arrays();
}

}  // namespace nps::vector_paths
