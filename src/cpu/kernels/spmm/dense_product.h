// What the host code of the products with a dense matrix asks of their kernels.
#pragma once

#include "src/cpu/isa.h"
#include "src/cpu/kernels/csr.h"

namespace nps {

// What becomes of the terms a[i, j] * x[j] of a row.
enum class Fold { sum, mean, greatest, least };

// x and y are row-major, with `width` columns.
struct DenseJob {
    Csr a;
    const void* x;
    void* y;
    int64_t width;
    Fold fold = Fold::sum;
    // Like y, in a's index dtype: the entry that each extreme came from. Null if not wanted.
    void* winners = nullptr;
    // Whether the results may bypass the cache. Their rows must then start on cache lines.
    bool streams = false;
};

// These set rows [begin, end) of y to those of a @ x. The first only sums, with a width of 1. The
// second needs a greater width, and takes means of floats and complex numbers of up to 64 bits a
// part, and extremes of float32 and float64.
NPS_ISA_ENTRY(void multiply_vector(const DenseJob& job, int64_t begin, int64_t end));
NPS_WIDE_ENTRY(void multiply_matrix(const DenseJob& job, int64_t begin, int64_t end));

// Adds to y, which holds the dtype's Accumulator, the share of a.T @ x that comes from a's rows
// [begin, end). With a width above 1, only a's columns in `owned` count.
NPS_ISA_ENTRY(void add_transposed(const DenseJob& job, int64_t begin, int64_t end, Segment owned));

// x has a row for each of the pattern's, and y for each of its columns. They hold real floats of up
// to 64 bits, at least two to a row.
struct SampledJob {
    Csr pattern;
    const void* x;
    const void* y;
    void* out;
    int64_t depth;
};

// Sets `out` to the dot product of x[i] and y[j], for each entry (i, j) in rows [begin, end).
NPS_ISA_ENTRY(void sample_product(const SampledJob& job, int64_t begin, int64_t end));

}  // namespace nps
