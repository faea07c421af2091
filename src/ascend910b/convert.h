#pragma once

#include "src/ascend/device.h"

namespace nps::vec {

// `array` itself, or a copy of 16-bit floats as float32 or of indices in the other width. Indices
// saturate, so one that was out of range stays so.
Array converted(Device& device, const Array& array, DType dtype);

}  // namespace nps::vec
