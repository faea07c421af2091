// Dense kernels see three axes. A kernel takes only scalars, so each operand arrives as a pointer
// to its first element and three strides, in elements, which may be zero or negative.
#pragma once

#include "kernels/common/values/values.h"

namespace nps::dense {

struct Position {
    int64_t plane;
    int64_t row;
    int64_t column;
};

// Most arrays merge into a single row, and so skip the 64-bit divisions.
NPS_DEVICE Position position_of(int64_t i, int64_t rows, int64_t columns) {
    if (i < columns) return {0, 0, i};
    const int64_t line = i / columns;
    const int64_t plane = line < rows ? 0 : line / rows;
    return {plane, line - plane * rows, i - line * columns};
}

NPS_DEVICE int64_t offset_of(Position at, int64_t plane, int64_t row, int64_t column) {
    return at.plane * plane + at.row * row + at.column * column;
}

}  // namespace nps::dense
