// Bisection of a tile, for a tile of queries at once.
#pragma once

#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

// Advances each place at[i], no further than ends[i], past the elements of `sorted` that are below
// queries[i]. No range has more than `longest` elements, and no number is negative. Whatever the
// elements are, the places stay in their ranges.
NPS_DEVICE void skip_smaller(const Workspace& space, const Ints& at, const Ints& ends,
                             const Ints& sorted, const Ints& queries, int32_t count,
                             int32_t longest) {
    if (longest == 0) return;
    const Ints last = space.spare(0), probe = space.spare(1), found = space.spare(2);
    plus_scalar(last, ends, -4, count);
    at_least(last, last, 0, count);
    for (int32_t step = 2 << bits_for(longest); step >= 4; step /= 2) {
        plus_scalar(probe, at, step - 4, count);
        least(probe, probe, last, count);
        gather(found, sorted, probe, count);
        minus(found, found, queries, count);
        shift_right(found, found, 31, count);
        times_scalar(found, found, step, count);
        minus(at, at, found, count);
    }
    least(at, at, ends, count);
}

}  // namespace nps::vec
