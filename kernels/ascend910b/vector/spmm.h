// A sparse matrix times a dense one, a band of x's columns at a time. For a batch of entries,
// copies bring each one's line of x to UB. One strided instruction scales all the lines, and one
// for each row adds its lines up, in stored order. Teams of cores take the bands in turn, and a
// team's cores share the rows by their entries.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/ascend910b/vector/row_shares.h"
#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec {

// In floats.
inline constexpr int32_t kWidestBand = 256;

template <class Index, class T>
class BandMultiplier {
  public:
    __aicore__ BandMultiplier(UnifiedBuffer& ub, In<Index> indptr, In<Index> indices, In<T> data,
                              int64_t entries, int64_t columns, int64_t width)
        : starts_(ub, indptr),
          indices_(ub, indices),
          pairs_(ub),
          batches_(ub, kFloats<T> + kMostLines * kParts<T>),
          results_(ub, kFloats<T>),
          widened_lines_(ub, kFloats<T>),
          widened_data_(ub, kMostLines),
          widened_sums_(ub, kFloats<T>),
          planes_(ub.take<float>(2 * kMostLines)),
          factors_(ub.take<float>(kMostLines * kBlock)),
          turned_(ub.take<float>(is_complex<T> ? kFloats<T> : 0)),
          data_(data),
          entries_(entries),
          columns_(columns),
          stride_(width * kParts<T>) {}

    // x and y point at the band, which is `band` floats wide.
    NPS_DEVICE Fault multiply(Segment rows, In<Part<T>> x, Out<Part<T>> y, int32_t band) {
        x_ = x;
        band_ = band;
        pitch_ = round_up<int32_t>(band, 32 / sizeof(Part<T>));
        lines_ = smaller(kFloats<T> / pitch_, kMostLines);
        last_row_ = rows.end;
        for (int64_t row = rows.begin; row < rows.end; row += lines_) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(rows.end - row, lines_));
            const Tile<Part<T>> result = results_.next();
            const Floats sums = widened_sums_.place_for(result);
            fill(sums, 0.0f, count * pitch_);
            const Fault fault = sum_rows({row, row + count}, sums);
            if (fault != Fault::none) return fault;
            widened_sums_.write(result, count * pitch_);
            hand_over<Event::V_MTE3, Event::MTE3_V>();
            copy_lines_out<Part<T>>(y + row * stride_, stride_, result, pitch_, count, band);
        }
        return Fault::none;
    }

  private:
    // An instruction repeats at most 255 times, and a Reader holds the starts of this many rows.
    static constexpr int32_t kMostLines = 240;

    NPS_DEVICE int64_t start_of(int64_t row) { return starts_.at(row, last_row_ + 1); }

    NPS_DEVICE Fault sum_rows(Segment rows, const Floats& sums) {
        Segment entries = {start_of(rows.begin), start_of(rows.begin)};
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            if (!within({entries.end, start_of(row + 1)}, entries_)) return Fault::bad_indptr;
            entries.end = start_of(row + 1);
        }
        int64_t row = rows.begin;
        for (int64_t first = entries.begin; first < entries.end; first += lines_) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(entries.end - first, lines_));
            const Tile<Part<T>> batch = batches_.next();
            if (!fetch(batch, first, count)) return Fault::bad_index;
            const Floats terms = scale(batch, count);
            for (int32_t done = 0; done < count;) {
                while (start_of(row + 1) <= first + done) ++row;
                const auto end =
                    static_cast<int32_t>(smaller<int64_t>(start_of(row + 1) - first, count));
                add_lines(sums[(row - rows.begin) * pitch_], terms[done * pitch_], end - done);
                done = end;
            }
            AscendC::PipeBarrier<PIPE_V>();
        }
        return Fault::none;
    }

    NPS_DEVICE bool fetch(const Tile<Part<T>>& batch, int64_t first, int32_t count) {
        copy_in<Part<T>>(batch[kFloats<T>], parts_of<T>(data_ + first), count * kParts<T>);
        for (int32_t i = 0; i < count; ++i) {
            const int64_t column = indices_.at(first + i, entries_);
            if (!within(column, columns_)) return false;
            copy_in<Part<T>>(batch[i * pitch_], x_ + column * stride_, band_);
        }
        hand_over<Event::MTE2_V, Event::V_MTE2>();
        return true;
    }

    NPS_DEVICE Floats scale(const Tile<Part<T>>& batch, int32_t count) const {
        const Floats lines = widened_lines_.read(batch, count * pitch_);
        const Floats values = widened_data_.read(batch[kFloats<T>], count);
        if constexpr (is_complex<T>) {
            split_planes(planes_, kMostLines, values, 2 * count);
            pairs_.times_i(turned_, lines, count * pitch_);
            scale_lines(lines, planes_, count);
            scale_lines(turned_, planes_[kMostLines], count);
            plus(lines, lines, turned_, count * pitch_);
        } else {
            scale_lines(lines, values, count);
        }
        return lines;
    }

    NPS_DEVICE void scale_lines(const Floats& lines, const Floats& values, int32_t count) const {
        const auto step = static_cast<uint8_t>(pitch_ / kBlock);
        AscendC::Brcb(factors_, values, static_cast<uint8_t>(round_up(count, kBlock) / kBlock),
                      AscendC::BrcbRepeatParams(1, 8));
        AscendC::PipeBarrier<PIPE_V>();
        for (int32_t at = 0; at < band_; at += kLanes) {
            AscendC::Mul(lines[at], lines[at], factors_, lanes_from(at),
                         static_cast<uint8_t>(count),
                         AscendC::BinaryRepeatParams(1, 1, 0, step, step, 1));
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    // The chip lets a repeat read the last one's result only as its second source.
    NPS_DEVICE void add_lines(const Floats& sum, const Floats& lines, int32_t count) const {
        const auto step = static_cast<uint8_t>(pitch_ / kBlock);
        for (int32_t at = 0; at < band_; at += kLanes) {
            AscendC::Add(sum[at], lines[at], sum[at], lanes_from(at), static_cast<uint8_t>(count),
                         AscendC::BinaryRepeatParams(1, 1, 1, 0, step, 0));
        }
    }

    NPS_DEVICE uint64_t lanes_from(int32_t at) const { return smaller(band_ - at, kLanes); }

    Reader<Index> starts_;
    Reader<Index> indices_;
    Pairs<T> pairs_;
    Staged<Part<T>> batches_;  // the lines of x, then the entries' values
    Staged<Part<T>> results_;
    Widened<T> widened_lines_;
    Widened<T> widened_data_;
    Widened<T> widened_sums_;
    Floats planes_;
    Floats factors_;
    Floats turned_;
    In<T> data_;
    int64_t entries_;
    int64_t columns_;
    int64_t stride_;

    In<Part<T>> x_ = nullptr;
    int64_t last_row_ = 0;
    int32_t band_ = 0;
    int32_t pitch_ = 0;
    int32_t lines_ = 0;
};

template <class Index, class T>
struct MultiplyBands {
    static constexpr const char* name = "spmm";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t teams, In<Index> indptr,
                                 int64_t rows, In<Index> indices, In<T> data, int64_t entries,
                                 int64_t columns, In<T> x, int64_t width, Out<T> y) {
        const Segment share =
            RowShares<Index>{indptr, rows, entries}.share(core / teams, cores / teams);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        BandMultiplier<Index, T> multiplier(ub, indptr, indices, data, entries, columns, width);
        const int64_t floats = width * kParts<T>;
        Fault fault = Fault::none;
        for (int64_t at = core % teams * kWidestBand; at < floats && fault == Fault::none;
             at += teams * kWidestBand) {
            const auto band = static_cast<int32_t>(smaller<int64_t>(floats - at, kWidestBand));
            fault = multiplier.multiply(share, parts_of<T>(x) + at, parts_of<T>(y) + at, band);
        }
        return fault;
    }
};

}  // namespace nps::vec
