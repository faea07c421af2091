#include "src/primitives/scan.h"

#include <numeric>

#include "src/backend/dispatch.h"

namespace nps {

Array scan_counts(Device& device, const Array& counts, DType dtype) {
    record_kernel("scan");
    Array offsets = device.allocate(counts.size + 1, dtype);
    with_index(counts.dtype, [&](auto count) {
        with_index(dtype, [&](auto offset) {
            const auto* from = counts.in<NPS_TYPE(count)>();
            auto* to = offsets.out<NPS_TYPE(offset)>();
            int64_t sum = 0;
            for (int64_t i = 0, size = counts.size; i < size; ++i) {
                to[i] = sum;
                sum += from[i];
            }
            to[counts.size] = sum;
        });
    });
    return offsets;
}

Offsets size_output(Device& device, const Array& counts, DType dtype) {
    const int64_t total = with_index(counts.dtype, [&](auto count) {
        const auto* first = counts.in<NPS_TYPE(count)>();
        return std::accumulate(first, first + counts.size, int64_t{0});
    });
    return {scan_counts(device, counts, index_dtype_for(dtype, total)), total};
}

}  // namespace nps
