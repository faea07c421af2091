#pragma once

#include <cstdint>

#include "kernels/common/kernel.h"
#include "src/backend/array.h"
#include "src/cpu/isa.h"

namespace nps {

struct SortChunk {
    Segment rows;
    Segment entries;
    // Two buffers, each for `longest` values or 64-bit records, whichever are wider.
    int64_t longest;
    uint64_t* records;
    uint64_t* spare;
};

NPS_ISA_ENTRY(Fault sort_rows(const Array& indptr, Array& indices, Array& data, int64_t base,
                              SortChunk chunk));

}  // namespace nps
