// The float32 product of two dense matrices at a pattern's entries. Cores share the entries and
// rows equally. A batch of entries takes one copy for its rows' lines of x, and the lines of y come
// as in a sparse product. One instruction for each row multiplies them, and one sums every line.
#pragma once

#include "kernels/ascend910b/vector/spmm/line_fetcher.h"
#include "kernels/ascend910b/vector/streams.h"
#include "kernels/common/structure/tile.h"

namespace nps::vec::spmm {

class Sampler {
  public:
    __aicore__ Sampler(UnifiedBuffer& ub, const LineFetcher<int32_t>& fetcher, In<float> x,
                       In<float> y, int64_t depth, Out<float> out)
        : fetcher_(fetcher),
          lines_(ub, 2 * kBatchBytes),
          results_(ub, kMostLines),
          partial_(ub.take<float>(kMostLines)),
          x_(x),
          y_(y),
          depth_(depth),
          out_(out),
          most_(smaller(kBatchBytes / band_of(x, 0).pitch(), kMostLines)) {}

    // Takes the next entries, which follow the last ones. Both return false for a bad index.
    NPS_DEVICE bool add(int64_t row, Segment entries) {
        while (entries.begin < entries.end) {
            if ((count_ == most_ || row - first_row_ >= most_) && !flush()) return false;
            if (count_ == 0) {
                first_row_ = row;
                first_entry_ = entries.begin;
            }
            const int64_t length = smaller<int64_t>(entries.end - entries.begin, most_ - count_);
            rows_[pieces_] = static_cast<uint8_t>(row - first_row_);
            lengths_[pieces_++] = static_cast<uint8_t>(length);
            count_ += static_cast<int32_t>(length);
            entries.begin += length;
        }
        return true;
    }

    NPS_DEVICE bool flush() {
        if (count_ == 0) return true;
        const Floats sums = results_.next();
        for (int64_t at = 0; at < depth_; at += kWidestBand) {
            if (!multiply_band(at == 0 ? sums : partial_, at)) return false;
            if (at > 0) plus(sums, sums, partial_, count_);
        }
        hand_over<Event::V_MTE3, Event::MTE3_V>();
        copy_out<float>(out_ + first_entry_, sums, count_);
        count_ = pieces_ = 0;
        return true;
    }

  private:
    static constexpr int32_t kWidestBand = 256;
    static constexpr int32_t kBatchBytes = 32 * 1024;

    NPS_DEVICE Band band_of(In<float> dense, int64_t at) const {
        return {reinterpret_cast<In<uint8_t>>(dense + at), 4 * depth_,
                4 * length_of({at, smaller(depth_, at + kWidestBand)})};
    }

    NPS_DEVICE bool multiply_band(const Floats& sums, int64_t first) {
        const Tile<uint8_t> batch = lines_.next();
        const Band of_x = band_of(x_, first);
        const int32_t last = rows_[pieces_ - 1], size = of_x.size / 4, pitch = of_x.pitch() / 4;
        of_x.copy_lines(batch[kBatchBytes], first_row_ + last, 1, last + 1);
        if (!fetcher_.fetch(batch, band_of(y_, first), first_entry_, count_)) return false;

        const Floats terms = view<float>(batch), factors = view<float>(batch[kBatchBytes]);
        const auto step = static_cast<uint8_t>(pitch / kBlock);
        for (int32_t piece = 0, line = 0; piece < pieces_; line += lengths_[piece++]) {
            for (int32_t at = 0; at < size; at += kLanes) {
                const Floats own = terms[line * pitch + at];
                AscendC::Mul(own, own, factors[rows_[piece] * pitch + at], lanes_in(size - at),
                             lengths_[piece], AscendC::BinaryRepeatParams(1, 1, 1, step, step, 0));
            }
        }
        AscendC::PipeBarrier<PIPE_V>();
        for (int32_t at = kLanes; at < size; at += kLanes) {
            plus(terms, terms, terms[at], lanes_in(size - at), static_cast<uint8_t>(count_),
                 AscendC::BinaryRepeatParams(1, 1, 1, step, step, step));
        }
        AscendC::WholeReduceSum(sums, terms, smaller(size, kLanes), count_, 1, 1, step);
        AscendC::PipeBarrier<PIPE_V>();
        return true;
    }

    NPS_DEVICE static uint64_t lanes_in(int32_t floats) { return smaller(floats, kLanes); }

    LineFetcher<int32_t> fetcher_;
    Staged<uint8_t> lines_;  // of y, and then of x
    Staged<float> results_;
    Floats partial_;
    In<float> x_;
    In<float> y_;
    int64_t depth_;
    Out<float> out_;
    int32_t most_;  // entries in a batch, and rows that it spans

    // The batch, as pieces of rows. Those count from the first.
    int64_t first_row_ = 0;
    int64_t first_entry_ = 0;
    int32_t count_ = 0;
    int32_t pieces_ = 0;
    uint8_t rows_[kMostLines];
    uint8_t lengths_[kMostLines];
};

struct SampleLines {
    static constexpr const char* name = "sddmm";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, In<int32_t> indices,
                                 int64_t entries, int64_t columns, In<float> x, In<float> y,
                                 int64_t depth, Out<float> out) {
        if (load(is_broken, 0) != 0) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Sampler sampler(ub, LineFetcher<int32_t>(ub, indices, entries, columns), x, y, depth, out);
        for (nps::Tile<int32_t> walk(core, cores, indptr, rows, entries); walk.next();) {
            if (!sampler.add(walk.row, {walk.begin, walk.end})) return Fault::bad_index;
        }
        return sampler.flush() ? Fault::none : Fault::bad_index;
    }
};

}  // namespace nps::vec::spmm
