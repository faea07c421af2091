#pragma once

#include "kernels/common/structure/tile.h"
#include "src/backend/array.h"
#include "src/cpu/isa.h"

namespace nps {

// Writes the `inspection::kinds` counts of one of so many `parts` of a pattern.
NPS_ISA_ENTRY(void count_flaws_of_part(const Array& indptr, const Array& indices, int64_t columns,
                                       int64_t base, int64_t part, int64_t parts, int64_t* counts))

}  // namespace nps
