#pragma once

#include <cmath>
#include <vector>

#include "src/cpu/kernels/csr.h"
#include "src/primitives/products/steps.h"

namespace nps {

// A pattern has no data, and counts as float32.
Csr csr_of(const Operand& matrix, bool is_pattern = false);

// indptr[row], kept within the entries. For planning only: kernels check indptr themselves.
int64_t row_start(const Csr& matrix, int64_t row);

// The first row from `least` on that starts at or after `entry`, or the number of rows.
int64_t row_from(const Csr& matrix, int64_t entry, int64_t least = 0);

// The bounds of about `parts` ranges of rows, equal in entries plus rows.
std::vector<int64_t> split_rows(const Csr& matrix, int64_t parts);

// Fractions in [0, 1) that are evenly spread however many are taken, and match no matrix's period.
inline double spread(int sample) { return std::fmod(0.5 + sample * 0.6180339887498949, 1.0); }

}  // namespace nps
