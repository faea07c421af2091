#pragma once

#include "kernels/common/fault.h"
#include "src/backend/device.h"

namespace nps {

// source[order]. A position that is out of range is that `fault`.
Array permute(Device& device, const Array& source, const Array& order,
              Fault fault = Fault::changed);

}  // namespace nps
