// A pattern rewritten for many products with vectors. Its rows are cut into windows, whose columns
// have been checked and are kept as offsets. Within a window rows are grouped by length.
#pragma once

#include <vector>

#include "src/cpu/kernels/spmm/dense_product.h"

namespace nps {

// Few enough that the values, which are read in place and out of order, stay in the nearest cache.
inline constexpr int window_entries = 1024;
// Each length below this has a group and a loop of its own. Longer rows share the last group.
inline constexpr int long_row = 17;

struct Window {
    Segment rows;
    Segment entries;
    // The least, or -1 for rows that do not suit a window and are left as they are.
    int64_t column;
    uint16_t rows_of_length[long_row + 1];
    // In place of the 16-bit ones, if those do not reach.
    std::vector<uint32_t> wide_offsets;
};

// Counted from the window's first row and entry.
struct WindowRow {
    uint16_t row, start, length;
};

// In both arrays, a window has the positions that its rows and entries have in the matrix.
// One with wide offsets leaves its part of `offsets` unused.
struct Windowed {
    const WindowRow* rows;
    const uint16_t* offsets;
};

// As multiply_vector, for float32 and float64.
NPS_ISA_ENTRY(void multiply_windows(const DenseJob& job, const Windowed& windowed,
                                    const std::vector<Window>& windows));

}  // namespace nps
