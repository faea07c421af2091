#pragma once

#include <cstdint>

#include "kernels/common/values/types.h"
#include "src/cpu/isa.h"

namespace nps {

template <Isa>
void widen_range(const Half* from, float* to, int64_t size);

template <Isa>
void narrow_range(const float* from, Half* to, int64_t size);

}  // namespace nps
