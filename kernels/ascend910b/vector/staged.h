// Two tiles used in turn, so that a copy of one overlaps the work on the other. That is safe when
// each turn hands its tile from one pipe to the next with `hand_over`.
#pragma once

#include "kernels/ascend910b/vector/unit.h"

namespace nps::vec {

template <class T>
class Staged {
  public:
    // `size` fills whole blocks.
    __aicore__ Staged(UnifiedBuffer& ub, int32_t size)
        : tiles_(ub.take<T>(2 * size)), size_(size) {}

    NPS_DEVICE Tile<T> next() {
        first_ = size_ - first_;
        return tiles_[first_];
    }

  private:
    Tile<T> tiles_;
    int32_t size_;
    int32_t first_ = 0;
};

// `forward` passes this turn's tile to its last user. That pipe has so far been given only earlier
// turns, so `back` frees the other tile for the next turn without waiting for this one.
template <Event forward, Event back>
NPS_DEVICE void hand_over() {
    order<forward>();
    order<back>();
}

// Copies `count` lines of `length` elements, which start `pitch` apart in UB, a whole number of
// blocks, and `stride` apart in global memory.
template <class T>
NPS_DEVICE void copy_lines_out(Out<T> to, int64_t stride, const Tile<T>& from, int32_t pitch,
                               int32_t count, int32_t length) {
    constexpr int32_t kWidth = sizeof(T);
    const int64_t gap = (stride - length) * kWidth;
    if (!within(gap, UINT32_MAX)) {
        for (int32_t i = 0; i < count; ++i) copy_out<T>(to + i * stride, from[i * pitch], length);
        return;
    }
    const AscendC::DataCopyExtParams lines(
        static_cast<uint16_t>(count), static_cast<uint32_t>(length * kWidth),
        static_cast<uint32_t>((pitch - length) * kWidth / 32), static_cast<uint32_t>(gap), 0);
    AscendC::DataCopyPad(global<T>(to), from, lines);
}

}  // namespace nps::vec
