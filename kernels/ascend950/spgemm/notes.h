// What the passes of a sparse product tell each other and the host: one row of int64, which starts
// as zeros and which the host reads in one wait.
#pragma once

#include "kernels/common/kernel.h"

namespace nps::sparse_product {

enum Note : int32_t { kEntries, kProducts, kHeavyRows, kMostForOneCore, kHeaviest, kZeros, kNotes };

// One core passes over a row's products once for each window of its columns. Within either of these
// limits that is only a few times.
inline constexpr int64_t kFewProducts = 1 << 14;
inline constexpr int64_t kFewColumns = 1 << 19;

NPS_DEVICE int64_t most_for_one_core(int64_t products, int64_t columns, int64_t cores) {
    return columns > kFewColumns ? kFewProducts : larger(kFewProducts, products / cores);
}

// The numbers of products that make a row heavy: too many for one core, but few enough to store.
struct Heavy {
    int64_t above;
    int64_t up_to;

    NPS_DEVICE static Heavy noted_in(In<int64_t> notes) {
        return {load(notes, kMostForOneCore), load(notes, kHeaviest)};
    }

    NPS_DEVICE bool holds(int64_t products) const { return above < products && products <= up_to; }
};

}  // namespace nps::sparse_product
