#include "kernels/ascend950/spr.h"

#include "src/ascend950/grid.h"
#include "src/primitives/dense/whole_arrays.h"
#include "src/primitives/products/steps.h"

namespace nps {

void target::spr(Device& device, int64_t n, Array alpha, Array x, int64_t first, int64_t step,
                 Array& ap, bool lower) {
    x = apart_from(device, x, ap);
    // More UB than this would come out of the threads' data cache.
    constexpr int64_t kMostCachedBytes = 120 * 1024;
    constexpr int64_t kElementsPerThread = 8;
    const bool is_cached = step == 1 && n * width_of(x.dtype) <= kMostCachedBytes;
    const uint32_t threads = BlockGrid(device, n + 1, 1).threads;
    const int64_t blocks =
        std::min(divide_up(n * (n + 1) / 2, kElementsPerThread * threads), device.vector_cores());
    with_ring(ap.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const Word128 scale = as_arguments(alpha.data, sizeof(T));
        NPS_LAUNCH(device, is_cached ? "spr_cached" : "spr", (packed::update<T>), blocks,
                   shared_bytes<T>(is_cached ? n : 0), threads, n, scale.low, scale.high, x.in<T>(),
                   first, step, ap.out<T>(), lower, is_cached);
    });
}

}  // namespace nps
