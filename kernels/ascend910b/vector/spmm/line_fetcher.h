// Brings to UB, `pitch` bytes apart, the lines of a dense matrix that a batch of entries names.
// Sizes are in bytes.
#pragma once

#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec::spmm {

// An instruction repeats at most 255 times.
inline constexpr int32_t kMostLines = 240;

// Some neighbouring columns of a row-major matrix.
struct Band {
    NPS_DEVICE int32_t pitch() const { return round_up(size, 32); }

    // Copies `count` lines that rise by `step`, up to line `last`.
    NPS_DEVICE void copy_lines(const Tile<uint8_t>& to, int64_t last, int64_t step,
                               int32_t count) const {
        const In<uint8_t> from = first + (last - step * (count - 1)) * stride;
        const int64_t gap = count == 1 ? 0 : step * stride - size;
        if (gap == 0 && size == pitch()) return copy_in<uint8_t>(to, from, count * size);
        const AscendC::DataCopyExtParams lines(static_cast<uint16_t>(count),
                                               static_cast<uint32_t>(size),
                                               static_cast<uint32_t>(gap), 0, 0);
        AscendC::DataCopyPad(to, global<uint8_t>(from), lines,
                             AscendC::DataCopyPadExtParams<uint8_t>());
    }

    In<uint8_t> first;
    int64_t stride;
    int32_t size;
};

template <class Index>
class LineFetcher {
  public:
    __aicore__ LineFetcher(UnifiedBuffer& ub, In<Index> indices, int64_t entries, int64_t columns)
        : indices_(ub, indices), entries_(entries), columns_(columns) {}

    // Hands the batch to the vector unit, or returns false for a bad index. One copy takes any
    // lines that rise by one step: two at least, if the columns are sorted.
    NPS_DEVICE bool fetch(const Tile<uint8_t>& batch, const Band& band, int64_t first,
                          int32_t count) {
        const int64_t longest_step = INT32_MAX / band.stride;
        const int32_t pitch = band.pitch();
        int32_t copied = 0;
        int64_t last = 0, step = 0;
        for (int32_t i = 0; i < count; ++i) {
            const int64_t column = indices_.at(first + i, entries_);
            if (!within(column, columns_)) return false;
            if (i == copied + 1 && within(column - last - 1, longest_step)) {
                step = column - last;
            } else if (i > copied && (i == copied + 1 || column - last != step)) {
                band.copy_lines(batch[copied * pitch], last, step, i - copied);
                copied = i;
            }
            last = column;
        }
        band.copy_lines(batch[copied * pitch], last, step, count - copied);
        hand_over<Event::MTE2_V, Event::V_MTE2>();
        return true;
    }

  private:
    Reader<Index> indices_;
    int64_t entries_;
    int64_t columns_;
};

}  // namespace nps::vec::spmm
