// The arithmetic of a sparse matrix times a dense one, on a batch of x's lines in UB. The lines are
// `pitch` bytes apart, and the entries' values follow at kLinesBytes. A class of Lines has:
//
//   start_band   sets the lines' size, and returns how many a batch can have
//   clear        starts the sums of that many rows
//   next_batch   returns the tile to fill; `scale`, `add` for each row, and `end_batch` follow
//   results      returns the sums as lines, ready to be copied out
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/spmm/line_fetcher.h"

namespace nps::vec::spmm {

// Such Lines also have `number`, which follows `scale`, and `winners`, which follows `results`.
template <class Lines>
inline constexpr bool has_winners = false;

// One strided instruction scales all the lines, and one for each row adds its lines in stored
// order.
template <class T>
class FloatLines {
  public:
    static constexpr int32_t kPartBytes = is_float16<T> ? 2 : 4;
    static constexpr int32_t kWidestBand = 256 * kPartBytes;
    static constexpr int32_t kLinesBytes = kFloats<T> * kPartBytes;
    static constexpr int32_t kWidening = 4 / kPartBytes;

    __aicore__ FloatLines(UnifiedBuffer& ub, DType)
        : pairs_(ub),
          batches_(ub, kLinesBytes + kMostLines * sizeof(T)),
          results_(ub, kLinesBytes),
          widened_lines_(ub, kFloats<T>),
          widened_data_(ub, kMostLines),
          widened_sums_(ub, kFloats<T>),
          planes_(ub.take<float>(2 * kMostLines)),
          factors_(ub.take<float>(kMostLines * kBlock)),
          turned_(ub.take<float>(is_complex<T> ? kFloats<T> : 0)) {}

    NPS_DEVICE int32_t start_band(int32_t band, int32_t pitch) {
        band_ = band / kPartBytes;
        pitch_ = pitch / kPartBytes;
        return smaller(kLinesBytes / pitch, kMostLines);
    }

    NPS_DEVICE void clear(int32_t rows) {
        result_ = results_.next();
        sums_ = widened_sums_.place_for(view<Part<T>>(result_));
        fill(sums_, 0.0f, rows * pitch_);
    }

    NPS_DEVICE Bytes next_batch() { return batches_.next(); }

    NPS_DEVICE void scale(const Bytes& batch, int32_t count) {
        terms_ = widened_lines_.read(view<Part<T>>(batch), count * pitch_);
        const Floats values = widened_data_.read(view<Part<T>>(batch[kLinesBytes]), count);
        if constexpr (is_complex<T>) {
            split_planes(planes_, kMostLines, values, 2 * count);
            pairs_.times_i(turned_, terms_, count * pitch_);
            scale_lines(terms_, planes_, count);
            scale_lines(turned_, planes_[kMostLines], count);
            plus(terms_, terms_, turned_, count * pitch_);
        } else {
            scale_lines(terms_, values, count);
        }
    }

    // The chip lets a repeat read the last one's result only as its second source.
    NPS_DEVICE void add(int32_t row, int32_t first, int32_t count) const {
        const auto step = static_cast<uint8_t>(pitch_ / kBlock);
        for (int32_t at = 0; at < band_; at += kLanes) {
            const Floats sum = sums_[row * pitch_ + at];
            AscendC::Add(sum, terms_[first * pitch_ + at], sum, lanes_from(at),
                         static_cast<uint8_t>(count),
                         AscendC::BinaryRepeatParams(1, 1, 1, 0, step, 0));
        }
    }

    NPS_DEVICE void end_batch() const { AscendC::PipeBarrier<PIPE_V>(); }

    NPS_DEVICE Bytes results(int32_t rows, bool rounds) const {
        if (rounds) {
            widened_sums_.write(view<Part<T>>(result_), rows * pitch_);
        } else if (is_float16<T>) {
            copy(view<int32_t>(result_), view<int32_t>(sums_), pitch_);
        }
        hand_over<Event::V_MTE3, Event::MTE3_V>();
        return result_;
    }

  protected:
    // Gives each value a block of `factors_`.
    NPS_DEVICE void spread(const Floats& values, int32_t count) const {
        AscendC::Brcb(factors_, values, static_cast<uint8_t>(round_up(count, kBlock) / kBlock),
                      AscendC::BrcbRepeatParams(1, 8));
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE void scale_lines(const Floats& lines, const Floats& values, int32_t count) const {
        const auto step = static_cast<uint8_t>(pitch_ / kBlock);
        spread(values, count);
        for (int32_t at = 0; at < band_; at += kLanes) {
            AscendC::Mul(lines[at], lines[at], factors_, lanes_from(at),
                         static_cast<uint8_t>(count),
                         AscendC::BinaryRepeatParams(1, 1, 0, step, step, 1));
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE uint64_t lanes_from(int32_t at) const { return smaller(band_ - at, kLanes); }

    Pairs<T> pairs_;
    Staged<uint8_t> batches_;
    Staged<uint8_t> results_;
    Widened<T> widened_lines_;
    Widened<T> widened_data_;
    Widened<T> widened_sums_;
    Floats planes_;
    Floats factors_;
    Floats turned_;
    Bytes result_;
    Floats sums_;
    Floats terms_;
    int32_t band_ = 0;  // in floats, as is the pitch
    int32_t pitch_ = 0;
};

// For the dtypes that the vector unit cannot compute. Terms are added in stored order.
class ScalarLines {
  public:
    static constexpr int32_t kWidestBand = 1024;
    static constexpr int32_t kLinesBytes = 16 * 1024;
    static constexpr int32_t kWidening = 1;

    __aicore__ ScalarLines(UnifiedBuffer& ub, DType dtype)
        : dtype_(dtype),
          batch_(ub.take<uint8_t>(kLinesBytes + kMostLines * sizeof(Word128))),
          sums_(ub.take<uint8_t>(kLinesBytes)) {}

    NPS_DEVICE int32_t start_band(int32_t band, int32_t pitch) {
        band_ = band;
        pitch_ = pitch;
        return smaller(kLinesBytes / pitch, kMostLines);
    }

    NPS_DEVICE void clear(int32_t rows) const {
        order<Event::MTE3_V>();
        fill(view<int32_t>(sums_), 0, rows * pitch_ / 4);
        order<Event::V_S>();
    }

    NPS_DEVICE Bytes next_batch() const { return batch_; }
    NPS_DEVICE void scale(const Bytes&, int32_t) const { order<Event::MTE2_S>(); }

    NPS_DEVICE void add(int32_t row, int32_t first, int32_t count) const {
        run_as_ring(dtype_, Add{*this, row, {first, first + count}});
    }

    NPS_DEVICE void end_batch() const { order<Event::S_MTE2>(); }

    NPS_DEVICE Bytes results(int32_t, bool) const {
        order<Event::S_MTE3>();
        return sums_;
    }

  private:
    struct Add {
        const ScalarLines& of;
        int32_t row;
        Segment lines;

        template <class T>
        NPS_DEVICE void run() const {
            if constexpr (!has_vector_arithmetic<T>) {
                const int32_t pitch = of.pitch_ / sizeof(T), band = of.band_ / sizeof(T);
                const Bytes values = of.batch_[kLinesBytes];
                for (int32_t j = 0; j < band; ++j) {
                    T sum = value_at<T>(of.sums_, row * pitch + j);
                    for (int32_t i = lines.begin; i < lines.end; ++i) {
                        const T x = value_at<T>(of.batch_, i * pitch + j);
                        sum = nps::add(sum, multiply(value_at<T>(values, i), x));
                    }
                    set_value(of.sums_, row * pitch + j, sum);
                }
            }
        }
    };

    DType dtype_;
    Bytes batch_;
    Bytes sums_;
    int32_t band_ = 0;
    int32_t pitch_ = 0;
};

}  // namespace nps::vec::spmm
