// A sparse matrix times a dense one, a band of x's columns at a time. Teams of cores take the bands
// in turn, and a team's cores share the entries. For a batch of entries, copies bring each one's
// line of x to UB, and a class of Lines scales and adds them; see lines.h.
#pragma once

#include "kernels/ascend910b/vector/spmm/lines.h"
#include "kernels/ascend910b/vector/spmm/shares.h"

namespace nps::vec::spmm {

// Sizes are in bytes here.
template <class Index, class Lines>
class BandMultiplier {
  public:
    __aicore__ BandMultiplier(UnifiedBuffer& ub, const Shares<Index>& matrix, In<Index> indices,
                              In<uint8_t> data, DType dtype, int32_t value_bytes, int64_t columns,
                              int64_t stride)
        : starts_(ub, matrix.indptr),
          fetcher_(ub, indices, matrix.entries, columns),
          ends_(ub.take<int64_t>(kMostLines)),
          lines_(ub, dtype),
          data_(data),
          value_bytes_(value_bytes),
          entries_(matrix.entries),
          x_{nullptr, stride, 0} {}

    // x points at the band.
    NPS_DEVICE void start_band(In<uint8_t> x, int32_t band) {
        x_ = {x, x_.stride, band};
        most_ = lines_.start_band(band, x_.pitch());
    }

    // Writes from byte `at` of each row.
    NPS_DEVICE Fault multiply(Segment rows, Out<uint8_t> y, Out<uint8_t> winners, int64_t at) {
        for (int64_t row = rows.begin; row < rows.end; row += most_) {
            const int32_t count = length_of({row, smaller(rows.end, row + most_)});
            const int64_t first = starts_.at(row, rows.end + 1);
            Segment entries = {first, first};
            for (int32_t i = 0; i < count; ++i) {
                entries = {entries.end, starts_.at(row + i + 1, rows.end + 1)};
                if (!within(entries, entries_)) return Fault::bad_indptr;
                ends_.SetValue(i, entries.end);
            }
            if (!sum_rows({first, entries.end}, count)) return Fault::bad_index;
            const int64_t place = row * x_.stride + at;
            copy_lines_out<uint8_t>(y + place, x_.stride, lines_.results(count, true), x_.pitch(),
                                    count, x_.size);
            send_winners(winners, place, count);
        }
        return Fault::none;
    }

    // For a part of one row. The sums are not rounded to 16 bits, and any winners go `gap` further.
    NPS_DEVICE Fault multiply_piece(Segment entries, Out<uint8_t> sums, int64_t gap) {
        if (!within(entries, entries_)) return Fault::bad_indptr;
        ends_.SetValue(0, entries.end);
        if (!sum_rows(entries, 1)) return Fault::bad_index;
        copy_out<uint8_t>(sums, lines_.results(1, false), x_.size * Lines::kWidening);
        send_winners(sums, gap, 1);
        return Fault::none;
    }

  private:
    NPS_DEVICE void send_winners(Out<uint8_t> to, int64_t place, int32_t rows) const {
        if constexpr (has_winners<Lines>) {
            const Bytes winners = lines_.winners(rows, static_cast<int32_t>(entries_));
            copy_lines_out<uint8_t>(to + place, x_.stride, winners, x_.pitch(), rows, x_.size);
        }
    }

    NPS_DEVICE bool sum_rows(Segment entries, int32_t rows) {
        lines_.clear(rows);
        int32_t row = 0;
        int64_t row_end = ends_.GetValue(0);
        for (int64_t first = entries.begin; first < entries.end; first += most_) {
            const int32_t count = length_of({first, smaller(entries.end, first + most_)});
            const Bytes batch = lines_.next_batch();
            copy_in<uint8_t>(batch[Lines::kLinesBytes], data_ + first * value_bytes_,
                             count * value_bytes_);
            if (!fetcher_.fetch(batch, x_, first, count)) return false;
            lines_.scale(batch, count);
            if constexpr (has_winners<Lines>) lines_.number(static_cast<int32_t>(first), count);
            for (int32_t done = 0; done < count;) {
                while (row_end <= first + done) row_end = ends_.GetValue(++row);
                const int32_t end = length_of({first, smaller(row_end, first + count)});
                lines_.add(row, done, end - done);
                done = end;
            }
            lines_.end_batch();
        }
        return true;
    }

    Reader<Index> starts_;
    LineFetcher<Index> fetcher_;
    Tile<int64_t> ends_;  // of the rows being summed, checked
    Lines lines_;
    In<uint8_t> data_;
    int32_t value_bytes_;
    int64_t entries_;
    Band x_;
    int32_t most_ = 0;  // lines in a batch, and rows summed together
};

// `cut_rows` and `pieces` are for AddPieces, and null if no row can be cut.
template <class Index, class Lines>
struct MultiplyBands {
    static constexpr const char* name = "spmm";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t teams, In<Index> indptr,
                                 int64_t rows, In<Index> indices, In<uint8_t> data, int64_t entries,
                                 DType dtype, int32_t value_bytes, int64_t columns, In<uint8_t> x,
                                 int64_t stride, Out<uint8_t> y, Out<uint8_t> winners,
                                 Out<int64_t> cut_rows, Out<uint8_t> pieces) {
        const Shares<Index> shares = {indptr, rows, entries, cores / teams};
        const int64_t share = core / teams, team = core % teams;
        const Cut first = shares.start(share), last = shares.start(share + 1);
        if (team == 0 && cut_rows != nullptr) {
            store<int64_t>(cut_rows, share, first.is_inside ? first.row : -1);
        }
        const bool is_one_piece = first.is_inside && first.row == last.row;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        BandMultiplier<Index, Lines> multiplier(ub, shares, indices, data, dtype, value_bytes,
                                                columns, stride);
        Fault fault = Fault::none;
        for (int64_t at = team * Lines::kWidestBand; at < stride && fault == Fault::none;
             at += teams * Lines::kWidestBand) {
            multiplier.start_band(x + at,
                                  length_of({at, smaller(stride, at + Lines::kWidestBand)}));
            fault = multiplier.multiply({first.row + first.is_inside, last.row}, y, winners, at);
            for (int32_t side = 0; side < 2 && fault == Fault::none; ++side) {
                if (side == 0 ? !first.is_inside : !last.is_inside || is_one_piece) continue;
                Segment piece = load_segment<Index>(indptr, side == 0 ? first.row : last.row);
                if (side == 0) piece.begin = first.entry;
                if (side == 1 || is_one_piece) piece.end = last.entry;
                const int64_t line = (2 * share + side) * stride;
                fault = multiplier.multiply_piece(piece, pieces + (line + at) * Lines::kWidening,
                                                  2 * shares.count * stride);
            }
        }
        return fault;
    }
};

}  // namespace nps::vec::spmm
