// The files in meson's `cpu_isa_sources` are compiled once for each instruction set, always with
// the baseline's flags. Only what stands between NPS_ISA_BEGIN and NPS_ISA_END, in the set's own
// namespace, gets its instructions. So an inline function that sets share runs on any processor,
// whichever copy the linker keeps. Nothing between the two may run when the library loads.
#pragma once

#include <algorithm>
#include <array>

// Each set also has a row in isa.cpp and, but for the baseline, in meson.build. Only the kernels
// that gain from AVX-512 are built for it: meson's `cpu_wide_sources`.
#ifdef __x86_64__
#define NPS_EACH_ISA(X, what) X(baseline, what) X(avx2, what)
#define NPS_EACH_WIDE_ISA(X, what) NPS_EACH_ISA(X, what) X(avx512, what)
#else
#define NPS_EACH_ISA(X, what) X(baseline, what)
#define NPS_EACH_WIDE_ISA NPS_EACH_ISA
#endif

// Declares a function that each set defines, and that other files call as NPS_FOR_ISA(name)(...).
#define NPS_ISA_ENTRY(declaration) NPS_EACH_ISA(NPS_DECLARE_IN, declaration)
#define NPS_FOR_ISA(name) widest_usable(std::array{NPS_EACH_ISA(NPS_NAME_IN, name)})
#define NPS_WIDE_ENTRY(declaration) NPS_EACH_WIDE_ISA(NPS_DECLARE_IN, declaration)
#define NPS_FOR_WIDE_ISA(name) widest_usable(std::array{NPS_EACH_WIDE_ISA(NPS_NAME_IN, name)})
#define NPS_NAME_IN(isa, name) isa::name,

// clang-format off
#define NPS_DECLARE_IN(isa, declaration) namespace isa { declaration; }
#define NPS_PRAGMA(text) _Pragma(#text)
#define NPS_EXPANDED_PRAGMA(text) NPS_PRAGMA(text)
#ifndef NPS_ISA
#define NPS_ISA_BEGIN namespace nps::baseline {
#define NPS_ISA_END }
#elif defined(__clang__)
#define NPS_ISA_BEGIN namespace nps::NPS_ISA { NPS_EXPANDED_PRAGMA( \
    clang attribute push(__attribute__((target(NPS_ISA_FEATURES))), apply_to = function))
#define NPS_ISA_END _Pragma("clang attribute pop") }
#else
#define NPS_ISA_BEGIN namespace nps::NPS_ISA { \
    _Pragma("GCC push_options") NPS_EXPANDED_PRAGMA(GCC target(NPS_ISA_FEATURES))
#define NPS_ISA_END _Pragma("GCC pop_options") }
#endif
// clang-format on

namespace nps {

// The position in NPS_EACH_WIDE_ISA of the set in use.
int active_isa();

template <class Function, size_t count>
Function widest_usable(const std::array<Function, count>& versions) {
    return versions[std::min<size_t>(active_isa(), count - 1)];
}

}  // namespace nps
