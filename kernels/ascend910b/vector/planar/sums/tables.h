// For kernels that cut the entries into equal tiles, and describe each in a line of a table.
#pragma once

#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec::planar {

NPS_DEVICE Segment tiles_of(int64_t core, int64_t cores, int64_t entries, int32_t tile) {
    const int64_t tiles = (entries + tile - 1) / tile;
    return {tiles * core / cores, tiles * (core + 1) / cores};
}

NPS_DEVICE int32_t size_of_tile(int64_t which, int64_t entries, int32_t tile) {
    return static_cast<int32_t>(smaller<int64_t>(entries - which * tile, tile));
}

// For scalar code that reads two adjacent words from each of several lines of a table.
class PairReader {
  public:
    static constexpr int32_t kMost = 128;

    __aicore__ explicit PairReader(UnifiedBuffer& ub) : blocks_(ub.take<int32_t>(kMost * kBlock)) {}

    NPS_DEVICE void fetch(In<int32_t> first, int64_t pitch, int32_t count) const {
        const AscendC::DataCopyExtParams lines(static_cast<uint16_t>(count), 8,
                                               static_cast<uint32_t>(4 * pitch - 8), 0, 0);
        order<Event::S_MTE2>();
        AscendC::DataCopyPad(blocks_, global<int32_t>(first), lines,
                             AscendC::DataCopyPadExtParams<int32_t>());
        order<Event::MTE2_S>();
    }

    NPS_DEVICE Segment operator[](int32_t line) const {
        const uint64_t pair = view<uint64_t>(blocks_).GetValue(line * kBlock / 2);
        return {static_cast<int32_t>(pair), static_cast<int32_t>(pair >> 32)};
    }

  private:
    Ints blocks_;
};

}  // namespace nps::vec::planar
