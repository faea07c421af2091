// Single-precision maths has C's names, so the simulator uses the host's library. Under the device
// rules only the functions below can be called.
#pragma once

#include <math.h>

#include "src/sim/markers.h"

#ifdef NPS_DEVICE_RULES

__simt_callee__ float truncf(float x);
__simt_callee__ float roundf(float x);
__simt_callee__ float rintf(float x);
__simt_callee__ float floorf(float x);
__simt_callee__ float ceilf(float x);
__simt_callee__ float nearbyintf(float x);
__simt_callee__ float fabsf(float x);
__simt_callee__ float sqrtf(float x);
__simt_callee__ float cbrtf(float x);
__simt_callee__ float expf(float x);
__simt_callee__ float exp2f(float x);
__simt_callee__ float expm1f(float x);
__simt_callee__ float logf(float x);
__simt_callee__ float log2f(float x);
__simt_callee__ float log10f(float x);
__simt_callee__ float log1pf(float x);
__simt_callee__ float sinf(float x);
__simt_callee__ float cosf(float x);
__simt_callee__ float tanf(float x);
__simt_callee__ float asinf(float x);
__simt_callee__ float acosf(float x);
__simt_callee__ float atanf(float x);
__simt_callee__ float sinhf(float x);
__simt_callee__ float coshf(float x);
__simt_callee__ float tanhf(float x);
__simt_callee__ float asinhf(float x);
__simt_callee__ float acoshf(float x);
__simt_callee__ float atanhf(float x);
__simt_callee__ float erff(float x);
__simt_callee__ float fmodf(float x, float y);
__simt_callee__ float remainderf(float x, float y);
__simt_callee__ float copysignf(float x, float y);
__simt_callee__ float nextafterf(float x, float y);
__simt_callee__ float fmaxf(float x, float y);
__simt_callee__ float fminf(float x, float y);
__simt_callee__ float atan2f(float x, float y);
__simt_callee__ float hypotf(float x, float y);
__simt_callee__ float powf(float x, float y);
__simt_callee__ float fmaf(float x, float y, float z);
__simt_callee__ float ldexpf(float x, int exponent);
__simt_callee__ bool isfinite(float x);
__simt_callee__ bool isinf(float x);
__simt_callee__ bool isnan(float x);

#endif
