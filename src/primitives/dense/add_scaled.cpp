#include "kernels/common/dense/add_scaled.h"

#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

void add_scaled(Device& device, Array& y, int64_t low, int64_t high, const Array& x,
                bool scales_y) {
    require_same_dtype(x, y);
    require(x.size == y.size, "the vectors must have the same length");
    target::add_scaled(device, y, low, high, scales_y ? y : x, scales_y ? x : y);
}

NPS_PRIMITIVE(add_scaled);

}  // namespace

void generic::add_scaled(Device& device, Array& out, uint64_t low, uint64_t high,
                         const Array& scaled, const Array& other) {
    with_inexact(out.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<AddScaled<T>>(out.size, low, high, scaled.in<T>(), other.in<T>(),
                                    out.out<T>());
    });
}
NPS_GENERIC(add_scaled);

}  // namespace nps::dense
