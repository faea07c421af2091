#pragma once

#include <cstdint>

#include "kernels/common/values/types.h"
#include "src/cpu/isa.h"

namespace nps {

NPS_ISA_ENTRY(void widen_range(const Half* from, float* to, int64_t size));

NPS_ISA_ENTRY(void narrow_range(const float* from, Half* to, int64_t size));

}  // namespace nps
