// Sums by row and by key on the vector unit. Indices may have either width; values are float32,
// float64, complex64 or int32.
#pragma once

#include <optional>

#include "kernels/ascend910b/vector/planar/algebra.h"
#include "src/ascend/device.h"

namespace nps::vec::planar {

// That of `dtype`, or of float32 for the 16-bit floats.
std::optional<Kind> kind_of(DType dtype);

// The terms of that dtype in one tile.
int64_t tile_for(DType dtype);

// Whether the kernels can count this many rows, columns or entries.
inline bool can_count(int64_t size) { return size <= int64_t{1} << 30; }

// Whether `sum_keys` takes this many entries and keys.
bool can_sum_keys(int64_t entries, int64_t size);

// Term i is data[i], or 1 if that is empty, times factor i, unless those are empty.
struct Addends {
    Kind kind;
    Array data;
    Array factors;
};

// With factors it adds short rows in stored order, and otherwise as NumPy does.
void sum_rows(Device& device, const Array& indptr, const Addends& addends, Array& out);

void sum_keys(Device& device, const Array& keys, const Addends& addends, Array& out);

// For each entry, the element of x at its row, in planes of words. There is a row and an entry.
Array spread_rows(Device& device, const Array& indptr, int64_t entries, const Array& x);

// y = A @ x, if the vector unit takes those operands.
bool multiply_vector(Device& device, const Array& indptr, const Array& indices, const Array& data,
                     const std::optional<Array>& arrangement, const Array& x, Array& y);

}  // namespace nps::vec::planar
