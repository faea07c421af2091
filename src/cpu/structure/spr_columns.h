#pragma once

#include <cstdint>

#include "kernels/common/kernel.h"
#include "src/backend/array.h"
#include "src/cpu/isa.h"

namespace nps {

// Updates some columns of the packed triangle `ap`; `v` is contiguous, and apart from it.
NPS_ISA_ENTRY(void update_packed_columns(const Array& alpha, const Array& v, Array& ap, bool lower,
                                         Segment columns));

// How many elements of an n by n packed triangle come before a column.
NPS_DEVICE int64_t packed_before(int64_t column, int64_t n, bool lower) {
    return lower ? column * n - column * (column - 1) / 2 : column * (column + 1) / 2;
}

}  // namespace nps
