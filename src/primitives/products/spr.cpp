#include "src/backend/registry.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

void spr(Device& device, int64_t n, const HostArray& alpha, const Array& x, int64_t first,
         int64_t step, Array& ap, bool lower) {
    check_same_dtype(alpha, ap);
    check_same_dtype(x, ap);
    require(n >= 0, "n cannot be negative");
    require(alpha.size == 1, "alpha must be one number");
    require(n <= ap.size && __int128_t{n} * (n + 1) / 2 <= ap.size,
            "ap must hold n * (n + 1) / 2 elements");
    if (n == 0) return;
    const __int128_t last = first + __int128_t{n - 1} * step;
    require(0 <= first && first < x.size && 0 <= last && last < x.size,
            "x is too short for n elements at this stride");
    target::spr(device, n, alpha, x, first, step, ap, lower);
}

}  // namespace

NPS_PRIMITIVE(spr);

}  // namespace nps
