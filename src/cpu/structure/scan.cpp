#include "src/primitives/structure/launch.h"

namespace nps {

Array target::scan(Device& device, const Array& counts, Array& offsets) {
    record_kernel("scan");
    Array total = device.allocate(1, DType::int64);
    with_index(counts.dtype, [&](auto count) {
        with_index(offsets.dtype, [&](auto offset) {
            const auto* from = counts.in<NPS_TYPE(count)>();
            auto* to = offsets.out<NPS_TYPE(offset)>();
            int64_t sum = 0;
            for (int64_t i = 0, size = counts.size; i < size; ++i) {
                to[i] = sum;
                sum += from[i];
            }
            to[counts.size] = *total.out<int64_t>() = sum;
        });
    });
    return total;
}

}  // namespace nps
