// The Lines of float64; see lines.h. One operation on doubles takes about a hundred instructions,
// however few lanes it has. So the lines lie side by side, without padding, and all the rows of a
// batch add theirs together, in pairs of neighbours, level by level.
#pragma once

#include "kernels/ascend910b/vector/planar/doubles.h"
#include "kernels/ascend910b/vector/spmm/lines.h"

namespace nps::vec::spmm {

class DoubleLines {
    using Chain = planar::Chain;
    using Doubles = planar::Doubles;
    using Planes = planar::Planes;

  public:
    static constexpr int32_t kWidestBand = 1024;
    static constexpr int32_t kLinesBytes = 16 * 1024;
    static constexpr int32_t kWidening = 1;

    __aicore__ DoubleLines(UnifiedBuffer& ub, DType)
        : batch_(ub.take<uint8_t>(kLinesBytes + 8 * kMostLines)),
          result_(ub.take<int32_t>(2 * kRoom)),
          places_(take_places(ub, kRoom)),
          line_of_(ub.take<int32_t>(kRoom)),
          column_of_(ub.take<int32_t>(kRoom)),
          lefts_(ub.take<int32_t>(kMostLines)),
          rights_(ub.take<int32_t>(kMostLines)),
          at_(ub.take<int32_t>(kChunk)),
          terms_(planar::take_planes(ub, kRoom + kWidestBand / 8, 2)),
          sums_(planar::take_planes(ub, kRoom, 2)),
          a_(planar::take_planes(ub, kChunk, 2)),
          b_(planar::take_planes(ub, kChunk, 2)),
          doubles_(ub.take<int32_t>(Doubles::kRegisterWords), Mask(ub, kChunk), places_) {
        fill_planes(terms_.from(kRoom), 0, kWidestBand / 8);
    }

    NPS_DEVICE int32_t start_band(int32_t band, int32_t pitch) {
        band_ = band / 8;
        pitch_ = pitch;
        divide(line_of_, column_of_, band_, kRoom);
        return smaller(kLinesBytes / pitch, kMostLines);
    }

    NPS_DEVICE void clear(int32_t rows) const { fill_planes(sums_, 0, rows * band_); }

    NPS_DEVICE Bytes next_batch() const {
        order<Event::V_MTE2>();
        return batch_;
    }

    NPS_DEVICE void scale(const Bytes& batch, int32_t count) {
        const Ints words = view<int32_t>(batch);
        for (int32_t done = 0; done < count * band_; done += kChunk) {
            const int32_t size = smaller(count * band_ - done, kChunk);
            shift_left(at_, line_of_[done], 1, size);
            for (int32_t part = 0; part < 2; ++part) {
                gather(a_[part], words, at_, size, kLinesBytes + 4 * part);
            }
            Chain(at_, line_of_[done], size).times(pitch_ / 8).plus(column_of_[done]).left(1);
            for (int32_t part = 0; part < 2; ++part) gather(b_[part], words, at_, size, 4 * part);
            doubles_.compute(true, terms_.from(done), a_, b_, size);
        }
        pieces_ = 0;
    }

    NPS_DEVICE void add(int32_t row, int32_t, int32_t count) {
        rows_[pieces_] = static_cast<uint8_t>(row);
        lengths_[pieces_++] = static_cast<uint8_t>(count);
    }

    NPS_DEVICE void end_batch() {
        for (int32_t lines = pair_lines(); lines > 0; lines = pair_lines()) {
            for (int32_t done = 0; done < lines * band_; done += kChunk) {
                const int32_t size = smaller(lines * band_ - done, kChunk);
                pick(a_, lefts_, done, size);
                pick(b_, rights_, done, size);
                doubles_.compute(false, terms_.from(done), a_, b_, size);
            }
        }
        int32_t first = rows_[0];
        while (first * band_ % kBlock != 0) --first;
        const int32_t rows = rows_[pieces_ - 1] + 1 - first;
        order<Event::V_S>();
        for (int32_t row = 0, piece = 0; row < rows; ++row) {
            rights_.SetValue(row, rows_[piece] == first + row ? place_of(piece++) : kZeros);
        }
        order<Event::S_V>();
        for (int32_t done = 0; done < rows * band_; done += kChunk) {
            const int32_t size = smaller(rows * band_ - done, kChunk);
            const Planes sums = sums_.from(first * band_ + done);
            pick(b_, rights_, done, size);
            doubles_.compute(false, sums, sums, b_, size);
        }
    }

    // Padding gets whatever follows the row in the sums.
    NPS_DEVICE Bytes results(int32_t rows, bool) const {
        const int32_t count = rows * pitch_ / 8;
        const Ints line = terms_[0], column = terms_[1], source = a_[0], part = b_[0];
        divide(line, column, pitch_ / 8, count);
        Chain(line, line, count).times(band_).plus(column);
        order<Event::MTE3_V>();
        for (int32_t done = 0; done < count; done += kChunk) {
            const int32_t words = 2 * smaller(count - done, kChunk);
            Chain(part, places_, words).right(3).left(2);
            gather(source, line, part, words, 4 * done);
            Chain(part, places_, words).right(2).low_bits(1).times(4 * sums_.pitch).plus(source);
            gather(result_[2 * done], sums_.words, part, words);
        }
        order<Event::V_MTE3>();
        return view<uint8_t>(result_);
    }

  private:
    static constexpr int32_t kRoom = kLinesBytes / 8;
    static constexpr int32_t kChunk = Doubles::kChunk;
    static constexpr int32_t kZeros = 4 * kRoom;  // the place of a line of zeros in `terms_`
    static_assert(2 * kChunk <= kRoom);

    NPS_DEVICE int32_t place_of(int32_t line) const { return 4 * line * band_; }

    // Of 0, 1, 2... by `divisor`, both as places.
    NPS_DEVICE void divide(const Ints& quotients, const Ints& remainders, int32_t divisor,
                           int32_t count) const {
        const float scale = 0.25f / static_cast<float>(divisor);
        Chain(quotients, places_, count).plus(2).to_float().float_times(scale).floor().left(2);
        Chain(remainders, quotients, count).times(-divisor).plus(places_);
    }

    // Lists the pairs of the next level and returns their number, or 0 if each row has one line.
    NPS_DEVICE int32_t pair_lines() {
        int32_t from = 0, to = 0;
        for (int32_t piece = 0; piece < pieces_; ++piece) from += lengths_[piece];
        if (from == pieces_) return 0;
        from = 0;
        order<Event::V_S>();
        for (int32_t piece = 0; piece < pieces_; ++piece) {
            const int32_t end = from + lengths_[piece];
            for (int32_t line = from; line < end; line += 2) {
                lefts_.SetValue(to, place_of(line));
                rights_.SetValue(to++, line + 1 < end ? place_of(line + 1) : kZeros);
            }
            lengths_[piece] = static_cast<uint8_t>((lengths_[piece] + 1) / 2);
            from = end;
        }
        order<Event::S_V>();
        return to;
    }

    // Gathers `size` lanes of the listed lines of terms, from lane `first` on.
    NPS_DEVICE void pick(const Planes& to, const Ints& lines, int32_t first, int32_t size) const {
        gather(at_, lines, line_of_[first], size);
        plus(at_, at_, column_of_[first], size);
        gather_planes(to, terms_, at_, size);
    }

    Bytes batch_;
    Ints result_;
    Ints places_;
    Ints line_of_;  // for each lane, like the next as a place
    Ints column_of_;
    Ints lefts_;
    Ints rights_;
    Ints at_;
    Planes terms_;
    Planes sums_;
    Planes a_;
    Planes b_;
    Doubles doubles_;
    int32_t band_ = 0;  // in values
    int32_t pitch_ = 0;

    // The rows that the batch has lines of, and how many.
    int32_t pieces_ = 0;
    uint8_t rows_[kMostLines];
    uint8_t lengths_[kMostLines];
};

}  // namespace nps::vec::spmm
