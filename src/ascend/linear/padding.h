#pragma once

#include <cstdint>

#include "kernels/cube/layout.h"

namespace nps::cube {

constexpr int64_t parts_of(int64_t size, int64_t part) { return size / part + (size % part != 0); }

constexpr int64_t whole_fractals(int64_t size) { return parts_of(size, kSide) * kSide; }

}  // namespace nps::cube
