// The value types with their arithmetic, loads and stores. Casts are in convert.h.
#pragma once

#include "kernels/common/values/arithmetic.h"
#include "kernels/common/values/float16.h"
#include "kernels/common/values/memory.h"
#include "kernels/common/values/types.h"
