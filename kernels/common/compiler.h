// Says in the source what the host's build says with flags, which CANN 8.5 does not hand on to its
// pass for the device.
#pragma once

// A fused multiply-add rounds differently, and would change which entries cancel.
#ifdef __clang__
#pragma clang fp contract(off)
#endif

// Kernels move values as words of the same width, and reuse UB for another type.
#define NPS_MAY_ALIAS __attribute__((__may_alias__))
