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
        plus_scalar(terms_, terms_, 0.0f, count * pitch_);  // -0 would rank below 0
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

// Also finds the first entry that attains each extreme: the least of the entries' positions, once
// those of other terms have 2^30 added. An empty row is left with 2^30.
template <bool SeeksLeast>
class WinningLines : public ExtremeLines<SeeksLeast> {
    using Base = ExtremeLines<SeeksLeast>;
    using Base::band_;
    using Base::pitch_;

  public:
    __aicore__ WinningLines(UnifiedBuffer& ub, DType dtype)
        : Base(ub, dtype),
          staged_(ub, kFloats<float>),
          places_(take_places(ub, kMostLines)),
          positions_(ub.take<int32_t>(kMostLines)),
          earlier_(ub.take<int32_t>(Base::kWidestBand / 4)) {}

    NPS_DEVICE void clear(int32_t rows) {
        Base::clear(rows);
        winners_ = staged_.next();
        fill(winners_, 1 << 30, rows * pitch_);
    }

    NPS_DEVICE void number(int32_t first_entry, int32_t count) const {
        planar::Chain(positions_, places_, count).right(2).plus(first_entry);
        this->spread(view<float>(positions_), count);
    }

    NPS_DEVICE void add(int32_t row, int32_t first, int32_t count) const {
        const Ints best = view<int32_t>(this->sums_[row * pitch_]), won = winners_[row * pitch_];
        const Ints terms = view<int32_t>(this->terms_[first * pitch_]);
        const bool may_continue = first == 0;  // from the last batch
        if (may_continue) copy(earlier_, best, pitch_);
        Base::add(row, first, count);
        AscendC::PipeBarrier<PIPE_V>();
        if (may_continue) {
            minus(earlier_, earlier_, best, pitch_);
            penalise(earlier_, pitch_);
            greatest(won, won, earlier_, pitch_);
        }
        const auto step = static_cast<uint8_t>(pitch_ / kBlock),
                   lines = static_cast<uint8_t>(count);
        const Ints positions = view<int32_t>(this->factors_[first * kBlock]);
        for (int32_t at = 0; at < band_; at += kLanes) {
            const uint64_t lanes = this->lanes_from(at);
            AscendC::Sub(terms[at], terms[at], best[at], lanes, lines,
                         AscendC::BinaryRepeatParams(1, 1, 1, step, step, 0));
        }
        AscendC::PipeBarrier<PIPE_V>();
        penalise(terms, count * pitch_);
        for (int32_t at = 0; at < band_; at += kLanes) {
            const uint64_t lanes = this->lanes_from(at);
            AscendC::Add(terms[at], terms[at], positions, lanes, lines,
                         AscendC::BinaryRepeatParams(1, 1, 0, step, step, 1));
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Min(won[at], terms[at], won[at], lanes, lines,
                         AscendC::BinaryRepeatParams(1, 1, 1, 0, step, 0));
        }
    }

    // An empty row's winner is one past the entries.
    NPS_DEVICE Bytes winners(int32_t rows, int32_t entries) const {
        at_most(winners_, winners_, entries, rows * pitch_);
        order<Event::V_MTE3>();
        return view<uint8_t>(winners_);
    }

  private:
    // Turns every word but zero into 2^30.
    NPS_DEVICE static void penalise(const Ints& words, int32_t count) {
        planar::Chain(words, words, count).at_least(-1).at_most(1).left(31).right(1);
    }

    Staged<int32_t> staged_;
    Ints winners_;
    Ints places_;
    Ints positions_;
    Ints earlier_;
};

template <bool SeeksLeast>
inline constexpr bool has_winners<WinningLines<SeeksLeast>> = true;

}  // namespace nps::vec::spmm
