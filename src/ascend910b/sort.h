#pragma once

#include "src/ascend/device.h"

namespace nps::vec {

// Sorts segments whose int32 indptr has been checked, if the device's flag `is_unsorted` is set.
void sort_if(Device& device, const Array& is_unsorted, const Array& indptr, Array& keys,
             Array& data);

}  // namespace nps::vec
