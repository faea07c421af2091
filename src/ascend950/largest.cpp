#include "kernels/ascend950/largest.h"

#include "src/ascend950/grid.h"
#include "src/ascend950/steps.h"
#include "src/primitives/fused/parts.h"

namespace nps {

CompressedArrays keep_largest(Device& device, const Operand& matrix, const Largest& wanted,
                              bool skips_zeros, Array& has_cut) {
    const Array& data = matrix.data;
    const Array row_of = target::expand_rows(device, matrix.indptr, data.size);
    Array kept = device.allocate(data.size, DType::boolean);
    const BlockGrid grid(device, data.size, kTilePerThread / 2);
    with_wide_real(data.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "topk", (largest::mark<T>), grid.blocks,
                   largest::kBytesPerThread<T> * grid.threads, grid.threads,
                   matrix.indptr.in<uint8_t>(), row_of.in<uint8_t>(), is_wide(row_of),
                   matrix.rows(), data.in<T>(), data.size, wanted.count, threshold_bits(wanted),
                   skips_zeros, kept.out<uint8_t>(), has_cut.out<int32_t>());
    });
    return target::keep_entries(device, matrix.indptr, matrix.indices, data, kept, std::nullopt);
}

std::optional<CompressedArrays> target::prune_rows(Device& device, const Operand& matrix,
                                                   const Largest& wanted, Array& has_cut) {
    if (index_dtype_for(matrix.indptr.dtype, matrix.rows()) != matrix.indptr.dtype) return {};
    return keep_largest(device, matrix, wanted, false, has_cut);
}

}  // namespace nps
