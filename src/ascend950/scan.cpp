#include "kernels/ascend950/scan.h"

#include "src/ascend950/grid.h"
#include "src/ascend950/steps.h"

namespace nps {

void scan_into(Device& device, const Array& counts, Array& offsets, Array total) {
    // One block does a tile sooner than a second kernel starts.
    const BlockGrid grid = counts.size <= scan::kPerThread * kBlockThreads
                               ? BlockGrid(device, counts.size, scan::kPerThread)
                               : BlockGrid::spread(device, counts.size, scan::kPerThread);
    const int64_t span = divide_up(divide_up(counts.size, grid.blocks), kWarpSize) * kWarpSize;

    Array sums = device.allocate(grid.blocks, DType::int64);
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
}

Array target::scan(Device& device, const Array& counts, Array& offsets) {
    Array total = device.allocate(1, DType::int64);
    scan_into(device, counts, offsets, total);
    return total;
}

}  // namespace nps
