// The part of Ascend C's hybrid SIMT interface that npsparse uses, as the model provides it.
#pragma once

#include "simt_api/common_functions.h"
#include "simt_api/device_atomic_functions.h"
#include "simt_api/device_functions.h"
#include "simt_api/device_warp_functions.h"
#include "src/sim/memory.h"
