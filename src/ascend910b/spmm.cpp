#include "kernels/ascend910b/scalar/spmm.h"
#include "kernels/ascend910b/vector/spmm.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

template <class Index, class T>
void multiply_bands(Device& device, const Array& indptr, const Array& indices, const Array& data,
                    int64_t columns, const Array& x, int64_t width, Array& y) {
    // An entry costs a copy of its own, however narrow x is.
    constexpr int64_t kElementsPerCopy = 16;
    const int64_t rows = indptr.size - 1;
    const int64_t bands = divide_up(width * vec::kParts<T>, vec::kWidestBand);
    const int64_t line = std::clamp<int64_t>(width, kElementsPerCopy, int64_t{1} << 20);
    const int64_t cores = cores_for(device, (data.size + rows) * line);
    const int64_t team = std::min(cores, rows);
    const int64_t teams = std::min(cores / team, bands);
    launch_on_cores<vec::MultiplyBands<Index, T>>(device, teams * team, teams, indptr.in<Index>(),
                                                  rows, indices.in<Index>(), data.in<T>(),
                                                  data.size, columns, x.in<T>(), width, y.out<T>());
}

}  // namespace

void target::spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    if (width == 1 && vec::planar::multiply_vector(device, indptr, indices, data, {}, x, y)) return;
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        if constexpr (!vec::has_vector_arithmetic<T>) {
            device.launch<scalar::MultiplyDense<Index, T>>(
                {y.size, data.size}, indptr.in<Index>(), indices.in<Index>(), data.in<T>(),
                data.size, columns, x.in<T>(), width, y.out<T>());
        } else {
            multiply_bands<Index, T>(device, indptr, indices, data, columns, x, width, y);
        }
    });
}

}  // namespace nps
