#pragma once

#include <cstdint>

#include "src/cpu/isa.h"

namespace nps {

// Replaces each value, which is at most zero or is NaN, by its exponential.
NPS_ISA_ENTRY(void exponentiate_floats(float* values, int64_t size))
NPS_ISA_ENTRY(void exponentiate_doubles(double* values, int64_t size))

}  // namespace nps
