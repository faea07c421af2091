// The tunable steps of the dense primitives. `dtype` is that of the operands.
#pragma once

#include "src/primitives/dense/operands.h"
#include "src/primitives/tunable.h"

namespace nps::dense {

// A copy of `array`, cast as NumPy would.
Array as_dtype(Device& device, const Array& array, DType dtype);

NPS_TUNABLE(void, fill, const Grid& grid, DType dtype, Strided out, uint64_t low, uint64_t high);

NPS_TUNABLE(void, iota, int64_t start, int64_t step, Array& out);

NPS_TUNABLE(void, copy, const Grid& grid, DType dtype, Strided out, const Strided& source);

NPS_TUNABLE(void, resolve_positions, const Array& positions, int64_t length, Array& out);

// Along the middle axis of (outer, length, inner), by int64 positions.
NPS_TUNABLE(void, gather, const Array& source, int64_t length, int64_t inner,
            const Array& positions, Array& out);

NPS_TUNABLE(void, scatter, const Grid& grid, Array& out, int64_t length, const Array& positions,
            const Strided& values);

// Waits.
NPS_TUNABLE(Array, compact, const Array& mask);

NPS_TUNABLE(void, map, const Grid& grid, DType dtype, Strided out, const Strided& a,
            const Strided& b, Operation operation);

NPS_TUNABLE(void, cast, const Grid& grid, DType to, Strided out, DType from, const Strided& source);

// `low` and `high` are the factor's bytes, and `out` may be an operand.
NPS_TUNABLE(void, add_scaled, Array& out, uint64_t low, uint64_t high, const Array& scaled,
            const Array& other);

// The axis is not empty.
NPS_TUNABLE(Array, reduce, Operation operation, const Array& source, const Grid& grid);

NPS_TUNABLE(Array, dot, const Grid& grid, DType dtype, const Strided& a, const Strided& b);

}  // namespace nps::dense
