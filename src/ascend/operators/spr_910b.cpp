#include "kernels/ascend910b/scalar/spr.h"
#include "src/ascend/operators/launchers.h"
#include "src/backend/dispatch.h"

namespace nps {

void launch_spr(Device& device, int64_t n, const Array& alpha, const Array& x, int64_t first,
                int64_t step, Array& ap, bool lower) {
    with_ring(ap.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<scalar::UpdateColumns<T>>({(n + 1) / 2, n * (n + 1) / 2}, n, alpha.in<T>(),
                                                x.in<T>(), first, step, ap.out<T>(), lower);
    });
}

}  // namespace nps
