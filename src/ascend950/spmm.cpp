#include "kernels/ascend950/spmm.h"

#include "src/ascend950/grid.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

// The smallest power of two that reaches `wanted`, but at most `most`.
int32_t lanes_for(int64_t wanted, int32_t most) {
    int32_t lanes = 1;
    while (lanes < wanted && lanes < most) lanes *= 2;
    return lanes;
}

// How the work is cut up; see kernels/ascend950/spmm.h.
struct Tiling {
    Tiling(const Device& device, int64_t rows, int64_t entries, int64_t width)
        : across(lanes_for(width, kWarpSize)),
          team_size(across * lanes_for(entries / rows / kEntriesPerLane, kWarpSize / across)),
          tasks_per_line(divide_up(width, across)) {
        // Two chunks for each warp of the device balance it well enough, and bound the scratch.
        const int64_t warps = device.vector_cores() * kBlockThreads / kWarpSize;
        chunk_size = std::max(kLeastChunkPerLane * kWarpSize / across,
                              divide_up(entries, divide_up(2 * warps, tasks_per_line)));
        chunks = entries > chunk_size ? divide_up(entries, chunk_size) : 0;
    }

    static constexpr int64_t kEntriesPerLane = 4;
    static constexpr int64_t kLeastChunkPerLane = 64;

    int32_t across;
    int32_t team_size;
    int64_t tasks_per_line;
    int64_t chunk_size;
    int64_t chunks;  // none if no row can be longer than one
};

}  // namespace

void target::spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    const int64_t rows = indptr.size - 1;
    const Tiling tiling(device, rows, data.size, width);
    const BlockGrid by_chunk(device, 2 * tiling.chunks * tiling.tasks_per_line * kWarpSize, 1);
    const BlockGrid by_row(device, rows * tiling.tasks_per_line * tiling.team_size, 1);
    Array sums = device.allocate(2 * tiling.chunks * width, accumulator_of(y.dtype));
    with_index_and_ring(indptr.dtype, y.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        if (tiling.chunks > 0) {
            NPS_LAUNCH(device, "spmm_long_rows", (dense_product::long_rows<Index, T>),
                       by_chunk.blocks, 0, by_chunk.threads, indptr.in<Index>(), rows,
                       indices.in<Index>(), data.in<T>(), data.size, columns, x.in<T>(), width,
                       tiling.across, tiling.chunk_size, sums.out<Accumulator<T>>(),
                       device.fault_word());
        }
        NPS_LAUNCH(device, "spmm", (dense_product::all_rows<Index, T>), by_row.blocks, 0,
                   by_row.threads, indptr.in<Index>(), rows, indices.in<Index>(), data.in<T>(),
                   data.size, columns, x.in<T>(), width, tiling.across, tiling.team_size,
                   tiling.chunk_size, sums.in<Accumulator<T>>(), y.out<T>(), device.fault_word());
    });
}

}  // namespace nps
