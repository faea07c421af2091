#pragma once

#include "src/ascend/device.h"

namespace nps::vec {

// 16-bit floats to or from float32, int32 to float32, or indices to the other width. Indices
// saturate, so one that was out of range stays so.
void convert_into(Device& device, Array& out, const Array& array);

// `array` itself if it has that dtype, or such a copy.
Array converted(Device& device, const Array& array, DType dtype);

}  // namespace nps::vec
