#include "kernels/ascend950/scan.h"

#include "src/ascend950/grid.h"
#include "src/primitives/structure/launch.h"

namespace nps {

Array target::scan(Device& device, const Array& counts, Array& offsets) {
    // One block does a few tiles sooner than a second kernel starts.
    constexpr int64_t kMostForOneBlock = 4 * scan::kPerThread * kBlockThreads;
    BlockGrid grid(device, counts.size, scan::kPerThread);
    if (counts.size <= kMostForOneBlock) grid.blocks = 1;
    const int64_t span = divide_up(divide_up(counts.size, grid.blocks), kWarpSize) * kWarpSize;

    Array sums = device.allocate(grid.blocks + 1, DType::int64);
    Array total = sums.slice(grid.blocks, sums.size);
    const size_t scratch_bytes = shared_bytes<uint64_t>(kWarpSize);
    const size_t tile_bytes = shared_bytes<uint64_t>(scan::kPerThread * grid.threads);
    with_index(counts.dtype, [&](auto count) {
        using Count = NPS_TYPE(count);
        if (grid.blocks > 1) {
            NPS_LAUNCH(device, "scan_sums", (scan::sum_spans<Count>), grid.blocks, scratch_bytes,
                       grid.threads, counts.in<Count>(), counts.size, span, sums.out<int64_t>());
        }
        with_index(offsets.dtype, [&](auto offset) {
            using Offset = NPS_TYPE(offset);
            NPS_LAUNCH(device, "scan", (scan::scan_spans<Count, Offset>), grid.blocks,
                       tile_bytes + scratch_bytes, grid.threads, counts.in<Count>(), counts.size,
                       span, sums.in<int64_t>(), offsets.out<Offset>(), total.out<int64_t>());
        });
    });
    return total;
}

}  // namespace nps
