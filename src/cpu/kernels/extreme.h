// The extreme of a range of real values.
#pragma once

#include "src/backend/array.h"
#include "src/cpu/isa.h"

namespace nps {

// The greatest or least of some float32 or float64 values, or NaN if one of them is.
NPS_ISA_ENTRY(double extreme_in(const Array& values, int64_t begin, int64_t end, bool greatest))

}  // namespace nps
