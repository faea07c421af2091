#include <cstdint>

#include "src/ascend/copy.h"
#include "src/ascend/operators/launchers.h"
#include "src/backend/registry.h"
#include "src/primitives/operand_checks.h"

namespace nps {
namespace {

// `source`, or a copy of it if it shares memory with `written`.
Array apart_from(Device& device, const Array& source, const Array& written) {
    const auto from = reinterpret_cast<uintptr_t>(source.data);
    const auto to = reinterpret_cast<uintptr_t>(written.data);
    const bool overlaps = from < to + written.bytes() && to < from + source.bytes();
    return overlaps ? copy_of(device, source) : source;
}

void spr(Device& device, int64_t n, const Array& alpha, const Array& x, int64_t first, int64_t step,
         Array& ap, bool lower) {
    check_spr(n, alpha, x, first, step, ap);
    if (n == 0) return;
    launch_spr(device, n, apart_from(device, alpha, ap), apart_from(device, x, ap), first, step, ap,
               lower);
}

}  // namespace

NPS_PRIMITIVE(spr);

}  // namespace nps
