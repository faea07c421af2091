// Ascend C's tensor interface, as far as the model has it. The 950's vector cores run our kernels
// as SIMT threads, so the vector unit is modelled for arch 2201 alone.
#pragma once

#include "src/sim/tensor/api/copies.h"
#include "src/sim/tensor/api/cube.h"
#include "src/sim/tensor/api/sync.h"
#include "src/sim/tensor/api/tensors.h"

#if __NPU_ARCH__ == 2201
#include "src/sim/tensor/api/arithmetic.h"
#include "src/sim/tensor/api/selection.h"
#include "src/sim/tensor/api/sorting.h"
#include "src/sim/tensor/api/tpipe.h"
#endif
