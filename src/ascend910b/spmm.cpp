#include "kernels/ascend910b/vector/spmm/bands.h"
#include "kernels/ascend910b/vector/spmm/double_lines.h"
#include "kernels/ascend910b/vector/spmm/reducing_lines.h"
#include "src/ascend910b/structure.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

// For any `folding` but a sum, Index is int32, as are the `winners` of Lines that have them.
template <class Index, class Lines>
void multiply_bands(Device& device, const Array& indptr, const Array& indices, const Array& data,
                    int64_t columns, const Array& x, int64_t width, Array& y,
                    int32_t folding = Folding::kSum, Array winners = {}) {
    // An entry costs a copy, however narrow x is.
    constexpr int64_t kElementsPerCopy = 16;
    const int64_t rows = indptr.size - 1, stride = width * width_of(data.dtype);
    const int64_t line = std::clamp<int64_t>(width, kElementsPerCopy, int64_t{1} << 20);
    const int64_t cores = cores_for(device, (data.size + rows) * line);
    const int64_t shares = std::min(cores, rows + data.size / vec::spmm::kNeverCut);
    const int64_t teams = std::min(cores / shares, divide_up(stride, Lines::kWidestBand));
    const bool may_cut = shares > 1 && data.size > vec::spmm::kNeverCut;
    Array cut_rows, pieces;
    if (may_cut) {
        cut_rows = device.allocate(shares, DType::int64);
        const int64_t lines = (vec::spmm::has_winners<Lines> ? 4 : 2) * shares;
        pieces = device.allocate(lines * width, accumulator_of(data.dtype));
    }
    launch_on_cores<vec::spmm::MultiplyBands<Index, Lines>>(
        device, teams * shares, teams, indptr.in<Index>(), rows, indices.in<Index>(),
        data.in<uint8_t>(), data.size, data.dtype, width_of(data.dtype), columns, x.in<uint8_t>(),
        stride, y.out<uint8_t>(), winners.out<uint8_t>(), cut_rows.out<int64_t>(),
        pieces.out<uint8_t>());
    if (!may_cut) return;
    device.launch<vec::spmm::AddPieces>(shares * width, shares, cut_rows.in<int64_t>(),
                                        pieces.in<uint8_t>(), data.dtype, width, folding,
                                        folding == Folding::kSum ? nullptr : indptr.in<int32_t>(),
                                        y.out<uint8_t>(), winners.out<int32_t>());
}

template <class T>
using LinesOf = std::conditional_t<
    vec::has_vector_arithmetic<T>, vec::spmm::FloatLines<T>,
    std::conditional_t<std::is_same_v<T, Float64>, vec::spmm::DoubleLines, vec::spmm::ScalarLines>>;

template <template <bool> class Lines>
auto for_extreme(RowReduction how) {
    return how == RowReduction::least ? multiply_bands<int32_t, Lines<true>>
                                      : multiply_bands<int32_t, Lines<false>>;
}

void reduce_floats(Device& device, const Operand& a, const Array& x, int64_t width,
                   RowReduction how, Array& y, Array& winners) {
    using namespace vec::spmm;
    const bool has_winners = winners.size > 0;
    const auto multiply = how == RowReduction::mean ? multiply_bands<int32_t, MeanLines>
                          : has_winners             ? for_extreme<WinningLines>(how)
                                                    : for_extreme<ExtremeLines>(how);
    Array narrow;
    if (has_winners)
        narrow = winners.dtype == DType::int32 ? winners : device.allocate(y.size, DType::int32);
    Array wide = y.dtype == DType::float32 ? y : device.allocate(y.size, DType::float32);
    multiply(device, vec::converted(device, a.indptr, DType::int32),
             vec::converted(device, a.indices, DType::int32),
             vec::converted(device, a.data, DType::float32), a.columns,
             vec::converted(device, x, DType::float32), width, wide, static_cast<int32_t>(how),
             narrow);
    if (has_winners && narrow.dtype != winners.dtype) vec::convert_into(device, winners, narrow);
    if (wide.dtype != y.dtype) vec::convert_into(device, y, wide);
}

void divide_sums(Device& device, const Operand& a, const Array& x, int64_t width, Array& y) {
    Array sums = device.allocate(y.size, y.dtype);
    target::spmm(device, a.indptr, a.indices, a.data, a.columns, x, width, sums);
    const Array indptr = vec::converted(device, a.indptr, DType::int32);
    with_inexact(y.dtype, [&](auto value) {
        using T = Accumulator<NPS_TYPE(value)>;
        device.launch<vec::spmm::DivideRows<T>>(y.size, indptr.in<int32_t>(), width, sums.in<T>(),
                                                y.out<T>());
    });
}

}  // namespace

void target::spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    if (width == 1 && vec::planar::multiply_vector(device, indptr, indices, data, {}, x, y)) return;
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        multiply_bands<NPS_TYPE(index), LinesOf<NPS_TYPE(value)>>(device, indptr, indices, data,
                                                                  columns, x, width, y);
    });
}

void target::spmm_reduce(Device& device, const Operand& a, const Array& x, int64_t width,
                         RowReduction how, Array& y, Array& winners) {
    if (vec::fits_tiles(a.columns, a.data.size)) {
        if (accumulator_of(y.dtype) == DType::float32) {
            return reduce_floats(device, a, x, width, how, y, winners);
        }
        if (how == RowReduction::mean) return divide_sums(device, a, x, width, y);
    }
    generic::spmm_reduce(device, a, x, width, how, y, winners);
}

}  // namespace nps
