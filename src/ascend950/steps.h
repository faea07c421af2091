// What the 950's host files offer each other.
#pragma once

#include "src/primitives/fused/steps.h"

namespace nps {

// Either of the arrays beside the keys may be empty.
struct Keyed {
    Array keys;
    Array labels;
    Array values;
};

// Returns new arrays, stably sorted by the bits of the keys from `lowest_bit` up. There is at least
// one key, and one outside [0, limit) is a bad index. The new keys are int32 if that holds them.
Keyed sort_by_digits(Device& device, Keyed entries, int64_t limit, int32_t lowest_bit = 0);

// target::scan, with the total in the caller's int64.
void scan_into(Device& device, const Array& counts, Array& offsets, Array total);

// target::prune_rows, which may also pass over stored zeros.
CompressedArrays keep_largest(Device& device, const Operand& matrix, const Largest& wanted,
                              bool skips_zeros, Array& has_cut);

}  // namespace nps
