// What each chip supplies to the operators' host code, which has checked all sizes and dtypes.
// None of these waits for the device.
#pragma once

#include <cstdint>

#include "src/ascend/device.h"
#include "src/backend/array.h"
#include "src/primitives/operand_checks.h"

namespace nps {

// Writes the counts.size + 1 exclusive prefix sums, and returns the last as one exact int64.
Array launch_scan(Device& device, const Array& counts, Array& offsets);

// There is at least one segment. If indptr is broken, reports it and moves nothing.
void launch_sort(Device& device, const Array& indptr, int64_t base, Array& keys, Array& data);

// n is positive, all of v lies in x, and neither alpha nor x shares memory with ap.
void launch_spr(Device& device, int64_t n, const Array& alpha, const Array& x, int64_t first,
                int64_t step, Array& ap, bool lower);

// The rows are sorted. The `lines` of `out` are the matrix's rows if `by_rows`, else its columns.
void launch_to_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
                     int64_t base, int64_t columns, Array& out, DenseLines lines, bool by_rows);

}  // namespace nps
