#pragma once

#include "src/sim/half.h"
#include "src/sim/markers.h"

__simt_callee__ float __bfloat162float(bfloat16_t value);
__simt_callee__ bfloat16_t __float2bfloat16_rn(float value);
__simt_callee__ bfloat16_t __ushort_as_bfloat16(unsigned short bits);
