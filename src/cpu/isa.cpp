#include "src/cpu/isa.h"

#include <algorithm>
#include <atomic>

#include "src/backend/registry.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace nps {
namespace {

struct InstructionSet {
    const char* name;
    bool runs_here;
};

#ifdef __x86_64__

// Not every compiler's __builtin_cpu_supports knows F16C and LZCNT.
bool has_feature(unsigned leaf, unsigned ecx_bit) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

bool has_avx2() {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
           __builtin_cpu_supports("fma") && has_feature(1, bit_F16C) &&
           has_feature(0x80000001, bit_LZCNT);
}

// VBMI2 is not used. It leaves out the first processors with AVX-512, which slow their clock for
// it.
bool has_avx512() {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vbmi2");
}

// In the order of NPS_EACH_WIDE_ISA. Each set includes those before it.
const InstructionSet sets[] = {{"sse2", true}, {"avx2", has_avx2()}, {"avx512", has_avx512()}};
#elif defined(__aarch64__)
const InstructionSet sets[] = {{"neon", true}};
#else
const InstructionSet sets[] = {{"generic", true}};
#endif

const int usable =
    std::count_if(std::begin(sets), std::end(sets), [](auto set) { return set.runs_here; });
std::atomic<int> active{usable - 1};

std::string instruction_set(Device&) { return sets[active].name; }

// Those that this processor runs, from the narrowest, with a space after each.
std::string instruction_sets(Device&) {
    std::string names;
    for (int k = 0; k < usable; ++k) names.append(sets[k].name).append(" ");
    return names;
}

void use_instruction_set(Device&, const std::string& name) {
    const auto* found =
        std::find_if(sets, sets + usable, [&](auto set) { return set.name == name; });
    require(found != sets + usable, "this processor runs no instruction set of that name");
    active = found - sets;
}

}  // namespace

int active_isa() { return active.load(std::memory_order_relaxed); }

NPS_PRIMITIVE(instruction_set);
NPS_PRIMITIVE(instruction_sets);
NPS_PRIMITIVE(use_instruction_set);

}  // namespace nps
