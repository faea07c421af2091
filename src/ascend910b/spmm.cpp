#include "kernels/ascend910b/vector/spmm/bands.h"
#include "kernels/ascend910b/vector/spmm/double_lines.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

template <class Index, class Lines>
void multiply_bands(Device& device, const Array& indptr, const Array& indices, const Array& data,
                    int64_t columns, const Array& x, int64_t width, Array& y) {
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
        pieces = device.allocate(2 * shares * width, accumulator_of(data.dtype));
    }
    launch_on_cores<vec::spmm::MultiplyBands<Index, Lines>>(
        device, teams * shares, teams, indptr.in<Index>(), rows, indices.in<Index>(),
        data.in<uint8_t>(), data.size, data.dtype, width_of(data.dtype), columns, x.in<uint8_t>(),
        stride, y.out<uint8_t>(), cut_rows.out<int64_t>(), pieces.out<uint8_t>());
    if (!may_cut) return;
    device.launch<vec::spmm::AddPieces>(shares * width, shares, cut_rows.in<int64_t>(),
                                        pieces.in<uint8_t>(), data.dtype, width, y.out<uint8_t>());
}

template <class T>
using LinesOf = std::conditional_t<
    vec::has_vector_arithmetic<T>, vec::spmm::FloatLines<T>,
    std::conditional_t<std::is_same_v<T, Float64>, vec::spmm::DoubleLines, vec::spmm::ScalarLines>>;

}  // namespace

void target::spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    if (width == 1 && vec::planar::multiply_vector(device, indptr, indices, data, {}, x, y)) return;
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        multiply_bands<NPS_TYPE(index), LinesOf<NPS_TYPE(value)>>(device, indptr, indices, data,
                                                                  columns, x, width, y);
    });
}

}  // namespace nps
