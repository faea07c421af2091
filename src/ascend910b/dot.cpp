#include "kernels/ascend910b/vector/planar/sums/dot.h"

#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/dense/steps.h"
#include "src/primitives/structure/launch.h"

namespace nps::dense {
namespace planar = vec::planar;

namespace {

// Scalar code adds this many in one launch.
constexpr int64_t kLongestScalarSum = 32;

bool is_one_long_sum(const Grid& grid, DType dtype) {
    return grid.items() == grid.rows() && grid.rows() > kLongestScalarSum && planar::kind_of(dtype);
}

template <bool Multiplies>
Array add_up(Device& device, const Array& a, const Array& b) {
    const int64_t tiles = divide_up(a.size, planar::tile_for(a.dtype));
    Array sums = device.allocate(tiles, a.dtype);
    launch_on_cores<planar::SumEachTile<Multiplies>>(device, cores_for_tiles(device, tiles),
                                                     *planar::kind_of(a.dtype), a.in<int32_t>(),
                                                     b.in<int32_t>(), a.size, sums.out<int32_t>());
    return tiles == 1 ? sums : add_up<false>(device, sums, sums);
}

}  // namespace

Array target::reduce(Device& device, Operation operation, const Array& source, const Grid& grid) {
    if (operation != Operation::add || !is_one_long_sum(grid, source.dtype) ||
        source.dtype != accumulator_of(source.dtype)) {
        return generic::reduce(device, operation, source, grid);
    }
    return add_up<false>(device, source, source);
}

Array target::dot(Device& device, const Grid& grid, DType dtype, const Strided& a,
                  const Strided& b) {
    if (!is_one_long_sum(grid, dtype) || a[1] != 1 || b[1] != 1) {
        return generic::dot(device, grid, dtype, a, b);
    }
    const Array first = vec::converted(device, a.line(grid.rows()), accumulator_of(dtype));
    const Array second = vec::converted(device, b.line(grid.rows()), accumulator_of(dtype));
    return add_up<true>(device, first, second);
}

}  // namespace nps::dense
