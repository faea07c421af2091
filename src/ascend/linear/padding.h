#pragma once

#include <cstdint>

#include "kernels/cube/layout.h"
#include "src/ascend/device.h"

namespace nps::cube {

constexpr int64_t whole_fractals(int64_t size) { return divide_up(size, kSide) * kSide; }

}  // namespace nps::cube
