// The Lines that give the mean, the maximum or the minimum of a row's float32 terms; see lines.h.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/ranks.h"
#include "kernels/ascend910b/vector/spmm/lines.h"

namespace nps::vec::spmm {

// A piece of a row is only summed.
class MeanLines : public FloatLines<float> {
  public:
    __aicore__ MeanLines(UnifiedBuffer& ub, DType dtype)
        : FloatLines(ub, dtype), lengths_(ub.take<int32_t>(kMostLines)) {}

    NPS_DEVICE void clear(int32_t rows) {
        fill(lengths_, 0, rows);
        order<Event::V_S>();
        FloatLines::clear(rows);
    }

    NPS_DEVICE void add(int32_t row, int32_t first, int32_t count) const {
        lengths_.SetValue(row, lengths_.GetValue(row) + count);
        FloatLines::add(row, first, count);
    }

    NPS_DEVICE Bytes results(int32_t rows, bool are_whole) const {
        order<Event::S_V>();
        if (are_whole) {
            const auto step = static_cast<uint8_t>(pitch_ / kBlock);
            planar::Chain(lengths_, lengths_, rows).at_least(1).to_float();
            spread(view<float>(lengths_), rows);
            for (int32_t at = 0; at < band_; at += kLanes) {
                AscendC::Div(sums_[at], sums_[at], factors_, lanes_from(at),
                             static_cast<uint8_t>(rows),
                             AscendC::BinaryRepeatParams(1, 1, 0, step, step, 1));
            }
            AscendC::PipeBarrier<PIPE_V>();
        }
        return FloatLines::results(rows, are_whole);
    }

  private:
    Ints lengths_;
};

// Terms are compared by their ranks, so a NaN wins and an empty row gives zero.
template <bool SeeksLeast>
class ExtremeLines : public FloatLines<float> {
  public:
    __aicore__ ExtremeLines(UnifiedBuffer& ub, DType dtype)
        : FloatLines(ub, dtype), ranker_(ub, kFloats<float>, SeeksLeast, false) {}

    NPS_DEVICE void clear(int32_t rows) {
        FloatLines::clear(rows);
        fill(view<int32_t>(sums_), INT32_MIN, rows * pitch_);
    }

    NPS_DEVICE void scale(const Bytes& batch, int32_t count) {
        FloatLines::scale(batch, count);
        ranker_.to_ranks(view<int32_t>(terms_), view<int32_t>(terms_), count * pitch_);
    }

    NPS_DEVICE void add(int32_t row, int32_t first, int32_t count) const {
        const auto step = static_cast<uint8_t>(pitch_ / kBlock);
        for (int32_t at = 0; at < band_; at += kLanes) {
            const Ints best = view<int32_t>(sums_[row * pitch_ + at]);
            AscendC::Max(best, view<int32_t>(terms_[first * pitch_ + at]), best, lanes_from(at),
                         static_cast<uint8_t>(count),
                         AscendC::BinaryRepeatParams(1, 1, 1, 0, step, 0));
        }
    }

    NPS_DEVICE Bytes results(int32_t rows, bool are_whole) const {
        ranker_.to_floats(view<int32_t>(sums_), view<int32_t>(sums_), rows * pitch_);
        return FloatLines::results(rows, are_whole);
    }

  private:
    planar::Ranker ranker_;
};

}  // namespace nps::vec::spmm
