#include "kernels/ascend910b/scalar/spmm.h"
#include "src/ascend/products/launchers.h"
#include "src/primitives/structure/launch.h"

namespace nps {

void launch_spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
                 int64_t columns, const Array& x, int64_t width, Array& y) {
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<scalar::MultiplyDense<Index, T>>({y.size, data.size}, indptr.in<Index>(),
                                                       indices.in<Index>(), data.in<T>(), data.size,
                                                       columns, x.in<T>(), width, y.out<T>());
    });
}

}  // namespace nps
