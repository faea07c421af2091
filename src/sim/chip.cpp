#include "src/sim/chip.h"

#include <charconv>
#include <cinttypes>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "src/sim/failure.h"

namespace nps::sim {
namespace {

uint64_t setting(const char* variable, uint64_t fallback, uint64_t least, uint64_t most) {
    const char* text = std::getenv(variable);
    if (text == nullptr || *text == '\0') return fallback;
    const char* end = text + std::strlen(text);
    uint64_t value = 0;
    const auto parsed = std::from_chars(text, end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
        refuse(ACL_ERROR_INVALID_PARAM,
               "%s is '%s', but must be an integer from %" PRIu64 " to %" PRIu64, variable, text,
               least, most);
    }
    return value;
}

Chip describe_chip() {
    constexpr size_t kib = 1024;
    constexpr bool is_950 = __NPU_ARCH__ == 3510;
    Chip described{};
    const char* const soc_name = std::getenv("NPSPARSE_SIM_SOC");
    described.soc_name = soc_name ? strdup(soc_name) : is_950 ? "Ascend950PR" : "Ascend910B1";
    described.architecture = __NPU_ARCH__;
    described.vector_cores = setting("NPSPARSE_SIM_CORES", is_950 ? 56 : 48, 2, 1024);
    described.cube_cores = described.vector_cores / 2;
    described.dynamic_ub_bytes = is_950 ? 216 * kib : 184 * kib - 256;
    described.memory_bytes = setting("NPSPARSE_SIM_MEMORY", 4 * kib * kib * kib, 1, kLargestRegion);
    described.seed = setting("NPSPARSE_SIM_SEED", 0, 0, UINT64_MAX);
    described.card = timing::card_of(is_950, described.soc_name);
    described.card.l2_bytes =
        setting("NPSPARSE_SIM_L2", described.card.l2_bytes, 1024 * kib, kLargestRegion);
    return described;
}

}  // namespace

const timing::Costs timing::costs{__NPU_ARCH__ == 3510};

const Chip& chip() {
    static const Chip described = describe_chip();
    return described;
}

}  // namespace nps::sim
