// The one way for a target to have its own version of a step; see docs/inside/architecture.md.
#pragma once

#include "src/backend/device.h"

// Declares `Result name(Device&, parameters...)` in `target`, for shared code to call, and in
// `generic`. It is hidden, so that a library which lacks a definition does not link.
#define NPS_TUNABLE(Result, name, ...)                                       \
    namespace generic {                                                      \
    Result name(Device&, __VA_ARGS__) asm("nps_generic_" #name);             \
    }                                                                        \
    namespace target {                                                       \
    __attribute__((visibility("hidden"))) Result name(Device&, __VA_ARGS__); \
    }

// Follows the definition of generic::name, and makes it target::name for each target that defines
// none. bisheng's pass for the device emits no host function for the alias to stand for.
#if defined(__NPU_ARCH__) && !defined(NPS_SIMULATED)
#define NPS_GENERIC(name)
#else
#define NPS_GENERIC(name)                                                            \
    namespace target {                                                               \
    decltype(generic::name) name __attribute__((weak, alias("nps_generic_" #name))); \
    }
#endif
