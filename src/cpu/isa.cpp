#include "src/cpu/isa.h"

#include <atomic>
#include <string>

#include "src/backend/registry.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace nps {
namespace {

#ifdef __x86_64__

constexpr const char* baseline_name = "sse2";

// Not every compiler's __builtin_cpu_supports knows F16C and LZCNT.
bool has_feature(unsigned leaf, unsigned ecx_bit) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

Isa detect() {
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
                      has_feature(1, bit_F16C) && has_feature(0x80000001, bit_LZCNT);
    return avx2 ? Isa::avx2 : Isa::baseline;
}

#else

#ifdef __aarch64__
constexpr const char* baseline_name = "neon";
#else
constexpr const char* baseline_name = "generic";
#endif

Isa detect() { return Isa::baseline; }

#endif

const Isa best = detect();
std::atomic<Isa> active{best};

std::string instruction_set(Device&) { return active == Isa::avx2 ? "avx2" : baseline_name; }

void use_baseline_instructions(Device&, bool baseline) { active = baseline ? Isa::baseline : best; }

}  // namespace

Isa active_isa() { return active.load(std::memory_order_relaxed); }

NPS_PRIMITIVE(instruction_set);
NPS_PRIMITIVE(use_baseline_instructions);

}  // namespace nps
