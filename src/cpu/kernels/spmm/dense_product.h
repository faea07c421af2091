// What the host code of the products with a dense matrix asks of their kernels.
#pragma once

#include "src/cpu/isa.h"
#include "src/cpu/kernels/csr.h"

namespace nps {

// x and y are row-major, with `width` columns.
struct DenseJob {
    Csr a;
    const void* x;
    void* y;
    int64_t width;
};

// Sets rows [begin, end) of y to those of a @ x.
NPS_ISA_ENTRY(void multiply_dense(const DenseJob& job, int64_t begin, int64_t end));

// Adds to y, which holds the dtype's Accumulator, the share of a.T @ x that comes from a's rows
// [begin, end). With a width above 1, only a's columns in `owned` count.
NPS_ISA_ENTRY(void add_transposed(const DenseJob& job, int64_t begin, int64_t end, Segment owned));

}  // namespace nps
