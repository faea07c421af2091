#pragma once

#include <cstdint>

#include "src/backend/array.h"
#include "src/backend/device.h"

namespace nps {

// A copy of some keys, and beside each the position that it came from.
struct NumberedKeys {
    Array keys;
    Array order;
};

// Both arrays have `dtype`, which must hold every position and every key below `limit`. A key
// outside [0, limit) raises `fault`.
NumberedKeys number_keys(Device& device, const Array& keys, int64_t limit, Fault fault,
                         DType dtype);

// Stably, and in place.
void sort_by_key(Device& device, NumberedKeys& numbered);

}  // namespace nps
