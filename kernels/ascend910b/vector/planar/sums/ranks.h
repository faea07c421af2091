// Turns floats into int32 ranks and back, so that a maximum or minimum is the greatest rank, with
// no need for the vector unit's rules on NaN. The least rank stands for no value, and becomes zero.
// An item is one core's span of the elements.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec::planar {

// The bits of two floats.
inline constexpr int32_t kInfinity = 0x7f800000;
inline constexpr int32_t kNan = 0x7fc00000;

class Ranker {
  public:
    __aicore__ Ranker(UnifiedBuffer& ub, int32_t room, bool seeks_least, bool skips_nan)
        : negative_(ub.take<int32_t>(room)),
          other_(ub.take<int32_t>(room)),
          seeks_least_(seeks_least),
          skips_nan_(skips_nan) {}

    // In both, `out` may be `in`.
    NPS_DEVICE void to_ranks(const Ints& out, const Ints& in, int32_t count) const {
        const Chains on{count};
        on(negative_, in).signed_right(31);
        if (seeks_least_) on(negative_).times(-1).plus(-1);
        on(out, in).low_bits(31);
        on(other_, negative_).times(2).plus(1).times(out).plus(negative_);
        const Ints is_number = negative_;
        on(is_number, out).is_below(kInfinity + 1);
        on(other_).times(is_number);
        on(out, is_number).plus(-1).times(skips_nan_ ? kNan + 1 : -kNan).plus(other_);
    }

    NPS_DEVICE void to_floats(const Ints& out, const Ints& in, int32_t count) const {
        const Chains on{count};
        on(negative_, in).signed_right(31);
        on(other_, negative_).times(2).plus(1);
        on(out, in).minus(negative_).times(other_);
        on(other_, out).is_below(INT32_MAX);
        on(negative_).plus(seeks_least_ ? 1 : 0).left(31);
        on(out).bit_or(negative_).times(other_);
    }

  private:
    Ints negative_;
    Ints other_;
    bool seeks_least_;
    bool skips_nan_;
};

struct Rank {
    static constexpr const char* name = "rank";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, bool goes_back,
                                 bool seeks_least, bool skips_nan, In<int32_t> from,
                                 Out<int32_t> to) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Ranker ranker(ub, kTile, seeks_least, skips_nan);
        InputTiles<int32_t> input(ub, from, own);
        OutputTiles<int32_t> output(ub, to + own.begin);
        while (input.advance()) {
            if (goes_back) {
                ranker.to_floats(output.tile(), input.tile(), input.size());
            } else {
                ranker.to_ranks(output.tile(), input.tile(), input.size());
            }
            output.send(input.size());
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
