#include "kernels/ascend910b/vector/scan.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps {

Array target::scan(Device& device, const Array& counts, Array& offsets) {
    const Spans spans(device, counts.size);
    Array sums = device.allocate(spans.count, DType::int64);
    Array total = device.allocate(1, DType::int64);
    with_index(counts.dtype, [&](auto count) {
        using Count = NPS_TYPE(count);
        if (spans.count > 1) {
            device.launch<vec::SumSpans<Count>>(spans.work(), spans.length, counts.size,
                                                counts.in<Count>(), sums.out<uint64_t>());
        }
        with_index(offsets.dtype, [&](auto offset) {
            using Offset = NPS_TYPE(offset);
            device.launch<vec::ScanSpans<Count, Offset>>(
                spans.work(), spans.length, counts.size, counts.in<Count>(), sums.in<uint64_t>(),
                offsets.out<Offset>(), total.out<uint64_t>());
        });
    });
    return total;
}

}  // namespace nps
