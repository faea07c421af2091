#pragma once

#include "src/sim/half.h"
#include "src/sim/markers.h"

__simt_callee__ float __half2float(half value);
__simt_callee__ half __float2half_rn(float value);
__simt_callee__ half __ushort_as_half(unsigned short bits);
