// The extreme of a range of values, which is not empty. Four vectors keep a candidate in each lane.
#include "src/cpu/kernels/extreme.h"

#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN

namespace {

template <bool greatest, class V>
NPS_DEVICE V better(V a, V b) {
    return greatest ? greater_lanes(a, b) : lesser_lanes(a, b);
}

template <bool greatest, class T>
T extreme_of(const T* values, int64_t size) {
    constexpr int lanes = lanes_of<T>, vectors = 4;
    const Vector<T> first = splat(values[0]);
    Vector<T> best[vectors] = {first, first, first, first};
    auto has_nan = Vector<T>{} != Vector<T>{};
    int64_t p = 0;
    for (; p + vectors * lanes <= size; p += vectors * lanes) {
        for (int v = 0; v < vectors; ++v) {
            const Vector<T> next = load_vector(values + p + v * lanes);
            best[v] = better<greatest>(best[v], next);
            has_nan |= next != next;
        }
    }
    if (any_lane(has_nan)) return __builtin_nan("");
    for (int v = 1; v < vectors; ++v) best[0] = better<greatest>(best[0], best[v]);
    T found = best[0][0];
    for (int lane = 1; lane < lanes; ++lane) found = better<greatest, T>(found, best[0][lane]);
    for (; p < size && found == found; ++p) found = better<greatest>(found, values[p]);
    return found;
}

}  // namespace

double extreme_in(const Array& values, int64_t begin, int64_t end, bool greatest) {
    const auto run = [&](const auto* all) -> double {
        return greatest ? extreme_of<true>(all + begin, end - begin)
                        : extreme_of<false>(all + begin, end - begin);
    };
    return values.dtype == DType::float32 ? run(values.in<float>()) : run(values.in<double>());
}

NPS_ISA_END
