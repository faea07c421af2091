// Brings to UB the elements at a tile of positions in global memory. A queued copy costs a fifth of
// a scalar load that misses, and positions that lie close together share one.
#pragma once

#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

class Fetcher {
  public:
    __aicore__ Fetcher(UnifiedBuffer& ub, const Workspace& space)
        : space_(space), staged_(ub.take<uint8_t>(32 * space.room)) {}

    NPS_DEVICE Bytes staged() const { return staged_; }

    // Fetches `run` elements, at most a block, from each position on. The positions have been
    // checked, and become the places of those elements in `staged`.
    NPS_DEVICE void fetch(In<uint8_t> array, int32_t width, int32_t run, const Ints& positions,
                          int32_t count) const {
        const Segment spanned = space_.hull_of(positions, count);
        const int64_t begin = spanned.begin, end = spanned.end + run;
        if ((end - begin) * width <= 32 * space_.room) {
            copy_range_in(staged_, array, {begin, end}, width);
            plus_scalar(positions, positions, static_cast<int32_t>(-begin), count);
            shift_left(positions, positions, 2, count);
        } else {
            for (int32_t i = 0; i < count; ++i) {
                const int64_t at = positions.GetValue(i);
                copy_range_in(staged_[32 * i], array, {at, at + run}, width);
            }
            order<Event::S_V>();
            times_scalar(positions, space_.places, 32 / width, count);
        }
        order<Event::MTE2_V>();
    }

  private:
    const Workspace& space_;
    Bytes staged_;
};

}  // namespace nps::vec
