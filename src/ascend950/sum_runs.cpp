#include "kernels/ascend950/sum_runs.h"

#include "src/ascend950/grid.h"
#include "src/primitives/structure/launch.h"

namespace nps {

// For heavy rows, the two index dtypes may also differ, and `data` may be empty.
CompressedArrays target::sum_duplicates(Device& device, const Array& indptr, const Array& indices,
                                        const Array& data) {
    const int64_t rows = indptr.size - 1;
    const BlockGrid grid = BlockGrid::spread(device, rows + indices.size, kStepsPerLane);
    Array counts = device.allocate(grid.blocks * grid.threads / kWarpSize, DType::int64);
    NPS_LAUNCH(device, "sum_duplicates_count", (runs::count), grid.blocks, 0, grid.threads,
               indptr.in<uint8_t>(), is_wide(indptr), rows, indices.in<uint8_t>(), is_wide(indices),
               indices.size, device.fault_word(), counts.out<int64_t>());
    const Offsets rooms = size_output(device, counts, DType::int64);

    Array out_indptr = device.allocate(indptr.size, indptr.dtype);
    Array out_indices = device.allocate(rooms.total, indices.dtype);
    Array out_data = device.allocate(data.size > 0 ? rooms.total : 0, data.dtype);
    with_ring(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "sum_duplicates_fill", (runs::fill<T>), grid.blocks, 0, grid.threads,
                   indptr.in<uint8_t>(), is_wide(indptr), rows, indices.in<uint8_t>(),
                   is_wide(indices), indices.size, device.fault_word(), or_null<T>(data),
                   rooms.indptr.in<int64_t>(), out_indptr.out<uint8_t>(),
                   out_indices.out<uint8_t>(), out_data.out<T>());
    });
    return {out_indptr, out_indices, out_data};
}

}  // namespace nps
