// What the fused operators are made of on Ascend, and the finer steps that a chip can tune.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/common/fused/order_keys.h"
#include "src/primitives/fused/steps.h"

namespace nps {

enum class Formula : int32_t;

// The dtypes whose largest values the chips choose in UB.
inline bool is_wide_real(DType dtype) { return dtype == DType::float32 || dtype == DType::float64; }

inline uint64_t threshold_bits(const Largest& wanted) {
    if (wanted.threshold.size == 0) return kNoThreshold;
    uint64_t bits = 0;
    std::memcpy(&bits, wanted.threshold.data, wanted.threshold.bytes());
    return bits;
}

// Keeps what is wanted of each row of such a dtype, which has entries. A row of over 1,024 may be
// cut into pieces that each keep as much, and then the int32 `has_cut` is set. Nothing comes back
// if the chip cannot count the matrix. Waits.
NPS_TUNABLE(std::optional<CompressedArrays>, prune_rows, const Operand& matrix,
            const Largest& wanted, Array& has_cut);

// The operands that the formula lacks may be empty.
NPS_TUNABLE(void, apply_formula, const Array& indptr, Formula formula, const Array& values,
            const Array& weights, const Array& of_rows, Array& out);

Array squares_of(Device& device, const Array& values);

// Of each line's entries: their number, and the sums of their deviations from its mean and of the
// squares of those.
struct Deviations {
    Array counts, drifts, squares;
};

struct PowerSums {
    Array of_values, of_squares;
    // A second pass, for at least the keys whose variance is NaN. A chip may leave it empty.
    std::function<Deviations(const Array& means, const Array& variances)> deviations = {};
};

// Under each key in [0, size), which is not empty, for float32 or float64.
NPS_TUNABLE(PowerSums, power_sums_by_key, const Array& keys, const Array& data, int64_t size);

// From the sums of `length` values and of their squares. A variance that would cancel is NaN.
NPS_TUNABLE(void, moments_from_sums, const Array& sums, const Array& squares, int64_t length,
            int64_t divisor, Array& means, Array& variances);

// The entries at the positions that `mask` stores, or the others. `mask_rows` is int64, and has the
// mask's row for each row of the slab. Waits.
CompressedArrays keep_masked(Device& device, const Operand& slab, const Array& mask_rows,
                             const Operand& mask, bool complement);

// The end of a slab that starts at row `first` and, unless it is one row, weighs at most `most`.
// `weight_before` is int64. Waits.
int64_t end_of_slab(Device& device, const Array& weight_before, int64_t first, int64_t most);

// One or more slabs, which have `rows` together, as one matrix.
CompressedArrays join_slabs(Device& device, const std::vector<CompressedArrays>& slabs,
                            int64_t rows);

}  // namespace nps
