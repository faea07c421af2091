#include "kernels/ascend910b/vector/inspect.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps {

Array target::count_flaws(Device& device, const Array& indptr, const Array& indices,
                          int64_t columns, int64_t base) {
    // A narrowed index saturates at INT32_MAX, which must then be outside.
    if (columns == 0 || (indices.dtype == DType::int64 && columns > INT32_MAX - base))
        return generic::count_flaws(device, indptr, indices, columns, base);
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

}  // namespace nps
