// Carries a sparse product past the 32 bits of its vector kernels. An item is one element.
#pragma once

#include "kernels/common/kernel.h"

namespace nps::scalar {

// Names each of B's columns by its first place among them all, sorted.
struct RankColumns {
    static constexpr const char* name = "spgemm_renumber";

    NPS_DEVICE static Fault body(int64_t i, In<int64_t> sorted, In<int64_t> order, int64_t size,
                                 Out<int32_t> ranks) {
        const int64_t column = load(sorted, i), entry = load(order, i);
        int64_t first = i;
        for (int64_t step = 1; step > 0;) {
            const bool is_equal = step <= first && load(sorted, first - step) == column;
            first -= is_equal ? step : 0;
            step = is_equal ? 2 * step : step / 2;
        }
        if (!within(entry, size)) return Fault::bad_index;
        store(ranks, entry, static_cast<int32_t>(first));
        return Fault::none;
    }
};

struct RestoreColumns {
    static constexpr const char* name = "spgemm_restore";

    NPS_DEVICE static Fault body(int64_t i, In<int32_t> ranks, In<int64_t> sorted,
                                 Out<int64_t> columns) {
        store(columns, i, load(sorted, load(ranks, i)));
        return Fault::none;
    }
};

// Moves a slab's indptr behind the entries of the slabs before it.
struct ShiftStarts {
    static constexpr const char* name = "spgemm_shift";

    NPS_DEVICE static Fault body(int64_t i, In<int32_t> starts, int64_t base, Out<int64_t> indptr) {
        store(indptr, i, base + load(starts, i));
        return Fault::none;
    }
};

}  // namespace nps::scalar
