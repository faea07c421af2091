#include "kernels/ascend950/spmm.h"

#include "kernels/ascend950/sddmm.h"
#include "src/ascend950/grid.h"
#include "src/primitives/fused/steps.h"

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
    Tiling(const Device& device, int64_t rows, int64_t entries, int64_t width) {
        // Half a warp shares the cost of passing an entry around with the other half's.
        const bool fits_half = width <= dense_product::kColumnsPerLane * kWarpSize / 2;
        across = lanes_for(width, fits_half ? kWarpSize / 2 : kWarpSize);
        const int32_t most_parts = kWarpSize / across;
        team_size = across * lanes_for(entries / rows / kEntriesPerLane, most_parts);
        bands = divide_up(width, dense_product::kColumnsPerLane * across);

        const int64_t warps = device.parallelism() / kWarpSize;
        span_size =
            std::max<int64_t>(divide_up(rows + entries, std::max<int64_t>(warps / bands, 1)),
                              kStepsPerLane * most_parts);
        span_size = std::min(span_size, kLargestSpan);
        spans = divide_up(rows + entries, span_size);
        longest = std::max(span_size, kLongPerLane * most_parts);
    }

    static constexpr int64_t kEntriesPerLane = 4;
    static constexpr int64_t kLongPerLane = 64;
    static constexpr int64_t kLargestSpan = 1 << 30;

    int32_t across;
    int32_t team_size;
    int64_t bands;
    int64_t span_size;
    int64_t spans;
    int64_t longest;
};

template <class Index, class T, bool Wins>
void fold_rows_of(Device& device, const Operand& a, const Array& x, int64_t width, int32_t folding,
                  Array& y, Array& winners) {
    const Tiling tiling(device, a.rows(), a.data.size, width);
    const BlockGrid grid = BlockGrid::spread(device, tiling.spans * tiling.bands * kWarpSize, 1);
    Array closed = device.allocate(a.data.size > tiling.longest ? tiling.spans : 0, DType::int64);
    Array sums = device.allocate(2 * closed.size * width, accumulator_of(y.dtype));
    Array sum_winners = Wins ? device.allocate(sums.size, winners.dtype) : Array();
    NPS_LAUNCH(device, "spmm", (dense_product::all_rows<Index, T, Wins>), grid.blocks, 0,
               grid.threads, a.indptr.in<Index>(), a.rows(), a.indices.in<Index>(), a.data.in<T>(),
               a.data.size, a.columns, x.in<T>(), width, tiling.across, tiling.team_size,
               tiling.span_size, tiling.longest, folding, y.out<T>(), sums.out<Accumulator<T>>(),
               closed.out<int64_t>(), winners.out<Index>(), sum_winners.out<Index>(),
               device.fault_word());
    if (closed.size == 0) return;

    // Few lanes across leave more of them to share the pieces of a row.
    constexpr int32_t kMostAcross = 8;
    using Entry = std::conditional_t<Wins, Index, int32_t>;  // spares a kernel for each index type
    NPS_LAUNCH(device, "spmm_long_rows", (dense_product::long_rows<Entry, T, Wins>), grid.blocks, 0,
               grid.threads, a.indptr.in<uint8_t>(), is_wide(a.indptr), width,
               lanes_for(width, kMostAcross), tiling.spans, tiling.span_size,
               sums.in<Accumulator<T>>(), closed.in<int64_t>(), folding, y.out<T>(),
               sum_winners.in<Entry>(), winners.out<Entry>());
}

// Only real floats may have `winners`.
void fold_rows(Device& device, const Operand& a, const Array& x, int64_t width, int32_t folding,
               Array& y, Array winners = {}) {
    with_index_and_ring(a.indptr.dtype, y.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        if constexpr (is_real<Accumulator<T>>) {
            if (winners.size > 0) {
                return fold_rows_of<Index, T, true>(device, a, x, width, folding, y, winners);
            }
        }
        fold_rows_of<Index, T, false>(device, a, x, width, folding, y, winners);
    });
}

}  // namespace

void target::spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    fold_rows(device, {indptr, indices, data, columns}, x, width, Folding::kSum, y);
}

void target::spmm_reduce(Device& device, const Operand& a, const Array& x, int64_t width,
                         RowReduction how, Array& y, Array& winners) {
    const bool is_real = accumulator_of(y.dtype) == DType::float32 || y.dtype == DType::float64;
    if (how != RowReduction::mean && !is_real) {
        return generic::spmm_reduce(device, a, x, width, how, y, winners);
    }
    fold_rows(device, a, x, width, static_cast<int32_t>(how), y, winners);
}

void target::sddmm(Device& device, const Operand& pattern, const Array& x, const Array& y,
                   int64_t depth, Array& out) {
    const int32_t team_size =
        lanes_for(divide_up(depth, dense_product::kColumnsPerLane), kWarpSize);
    const BlockGrid grid =
        BlockGrid::spread(device, pattern.rows() + out.size, divide_up(kStepsPerLane, team_size));
    with_inexact(out.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        NPS_LAUNCH(device, "sddmm", (dense_product::sample<T>), grid.blocks, 0, grid.threads,
                   pattern.indptr.in<uint8_t>(), pattern.indices.in<uint8_t>(),
                   is_wide(pattern.indptr), pattern.rows(), out.size, pattern.columns, x.in<T>(),
                   y.in<T>(), depth, team_size, out.out<T>(), device.fault_word());
    });
}

}  // namespace nps
