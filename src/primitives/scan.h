#pragma once

#include "src/backend/array.h"
#include "src/backend/device.h"

namespace nps {

// The counts.size + 1 exclusive prefix sums of int32 or int64 counts, as `dtype`, which the caller
// knows to be wide enough. It does not wait for the device.
Array scan_counts(Device& device, const Array& counts, DType dtype);

struct Offsets {
    Array indptr;
    int64_t total;
};

// Likewise for a total that is not known: waits once, and widens `dtype` to int64 if need be.
Offsets size_output(Device& device, const Array& counts, DType dtype);

}  // namespace nps
