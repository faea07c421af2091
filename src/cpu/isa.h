// The files in meson's `cpu_isa_sources` are compiled once for each instruction set. Each defines
// `template <> Result f<this_isa>(...)` for an entry declared as `template <Isa> Result f(...)`,
// which other files call as `NPS_FOR_ISA(f)(...)`.
//
// Such a file keeps its helpers in an unnamed namespace or in `nps::NPS_ISA`, so that no two sets
// share a symbol, and runs nothing when the library loads, so it cannot use NPS_PRIMITIVE.
#pragma once

#ifndef NPS_ISA
#define NPS_ISA baseline
#endif

namespace nps {

// The baseline is SSE2 on x86-64 and NEON on aarch64; avx2 includes F16C, BMI2, LZCNT and POPCNT.
enum class Isa { baseline, avx2 };

constexpr Isa this_isa = Isa::NPS_ISA;

Isa active_isa();

#ifdef __x86_64__
#define NPS_FOR_ISA(f) (active_isa() == Isa::avx2 ? f<Isa::avx2> : f<Isa::baseline>)
#else
#define NPS_FOR_ISA(f) f<Isa::baseline>
#endif

}  // namespace nps
