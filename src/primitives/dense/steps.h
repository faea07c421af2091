// The 910B's copy engines and vector unit take over from the common kernels where the last axis is
// contiguous. Each of these returns false where it has done nothing, as on the 950.
#pragma once

#include "src/primitives/dense/operands.h"

namespace nps::dense {

#ifdef NPS_ASCEND910B

bool fill_lines(Device& device, const Grid& grid, DType dtype, Strided& out, uint64_t low,
                uint64_t high);

bool copy_lines(Device& device, const Grid& grid, DType dtype, Strided& out, const Strided& source);

bool map_lines(Device& device, const Grid& grid, DType dtype, Strided& out, const Strided& a,
               const Strided& b, Operation operation);

#else

inline constexpr auto fill_lines = [](const auto&...) { return false; };
inline constexpr auto copy_lines = fill_lines;
inline constexpr auto map_lines = fill_lines;

#endif

}  // namespace nps::dense
