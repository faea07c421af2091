// The part of Ascend C's basic interface that npsparse uses, as the model provides it. It has
// only names that CANN 8.5 has too.
#pragma once

#include <cstdint>

#include "src/sim/half.h"
#include "src/sim/markers.h"
#include "src/sim/tensor/api.h"
#include "src/sim/timing/hooks.h"

namespace AscendC {

__aicore__ int64_t GetBlockIdx();
__aicore__ int64_t GetBlockNum();

}  // namespace AscendC
