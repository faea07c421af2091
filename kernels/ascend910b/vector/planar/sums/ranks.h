// Turns floats into int32 ranks and back, so that a maximum or minimum is the greatest rank, with
// no need for the vector unit's rules on NaN. The least rank stands for no value, and becomes zero.
// An item is one core's span of the elements.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec::planar {

struct Rank {
    static constexpr const char* name = "rank";
    static constexpr int32_t kInfinity = 0x7f800000;
    static constexpr int32_t kNan = 0x7fc00000;

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, bool goes_back,
                                 bool seeks_least, bool skips_nan, In<int32_t> from,
                                 Out<int32_t> to) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Ints negative = ub.take<int32_t>(kTile), other = ub.take<int32_t>(kTile);
        InputTiles<int32_t> input(ub, from, own);
        OutputTiles<int32_t> output(ub, to + own.begin);
        while (input.advance()) {
            const Chains on{input.size()};
            const Ints in = input.tile(), out = output.tile();
            on(negative, in).signed_right(31);
            if (goes_back) {
                on(other, negative).times(2).plus(1);
                on(out, in).minus(negative).times(other);
                on(other, out).is_below(INT32_MAX);
                on(negative).plus(seeks_least ? 1 : 0).left(31);
                on(out).bit_or(negative).times(other);
            } else {
                if (seeks_least) on(negative).times(-1).plus(-1);
                on(out, in).low_bits(31);
                on(other, negative).times(2).plus(1).times(out).plus(negative);
                const Ints is_number = negative;
                on(is_number, out).is_below(kInfinity + 1);
                on(other).times(is_number);
                on(out, is_number).plus(-1).times(skips_nan ? kNan + 1 : -kNan).plus(other);
            }
            output.send(on.count);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
