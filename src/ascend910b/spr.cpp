#include "kernels/ascend910b/vector/spr.h"
#include "kernels/common/dense/copy.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/dense/whole_arrays.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

template <class T>
Array contiguous(Device& device, const Array& x, int64_t first, int64_t step, int64_t n) {
    if (step == 1) return x.slice(first, first + n);
    Array copy = device.allocate(n, x.dtype);
    device.launch<dense::Copy<T>>(n, 1, n, copy.out<T>(), 0, 0, 1, x.in<T>() + first, 0, 0, step);
    return copy;
}

}  // namespace

void target::spr(Device& device, int64_t n, Array alpha, Array x, int64_t first, int64_t step,
                 Array& ap, bool lower) {
    x = apart_from(device, x, ap);
    with_ring(ap.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const Word128 scale = as_arguments(alpha.data, sizeof(T));
        const Array v = contiguous<T>(device, x, first, step, n);
        const int64_t cores = std::min(cores_for(device, n * (n + 1) / 2), (n + 1) / 2);
        launch_on_cores<vec::UpdatePacked<T>>(device, cores, n, scale.low, scale.high, v.in<T>(),
                                              ap.out<T>(), lower);
    });
}

}  // namespace nps
