// The float32 arithmetic of softmax and the moments, on arrays of one length. An item is a core's
// span of their elements.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/ranks.h"
#include "kernels/common/fused/rows.h"

namespace nps::vec::planar {

NPS_DEVICE void divide(const Floats& to, const Floats& a, const Floats& b, int32_t count) {
    AscendC::Div(to, a, b, count);
    AscendC::PipeBarrier<PIPE_V>();
}

// exp(x) for x that is not positive, as 2^-n times a series. It is the scalar code's method.
class Exponential {
  public:
    __aicore__ explicit Exponential(UnifiedBuffer& ub)
        : nans_(ub.take<int32_t>(kTile)),
          n_(ub.take<int32_t>(kTile)),
          r_(ub.take<int32_t>(kTile)) {}

    NPS_DEVICE void in_place(const Floats& x, int32_t count) const {
        constexpr int32_t kVanishes = 0x42d00000;  // the bits of 104
        const Chains on{count};
        const Ints bits = view<int32_t>(x);
        const Floats r = view<float>(r_);
        on(bits).low_bits(31);
        on(nans_, bits).times(-1).is_below(-kInfinity).times(kNan);
        on(bits).at_most(kVanishes);
        on(n_, bits).float_times(1.44269504f).to_integer(AscendC::RoundMode::CAST_RINT);
        on(r_, n_).to_float().float_times(math::ln_2_head).float_minus(bits);
        on(bits, n_).to_float().float_times(math::ln_2_tail);
        plus(r, r, x, count);
        fill(x, 1.0f, count);
        for (int32_t term = 7; term > 0; --term) {
            on(bits).float_times(r_).float_times(1.0f / static_cast<float>(term));
            plus_scalar(x, x, 1.0f, count);
        }
        // In two steps, so that each factor is a normal number.
        on(r_, n_).right(1);
        on(n_).minus(r_).times(-1).plus(127).left(23);
        on(r_).times(-1).plus(127).left(23);
        on(bits).float_times(n_).float_times(r_).bit_or(nans_);
    }

  private:
    Ints nans_;
    Ints n_;
    Ints r_;
};

// `of_rows` has been spread over the entries. An operand that the formula lacks is not read.
struct ApplyToTiles {
    static constexpr const char* name = "row_formula";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, Formula formula,
                                 In<float> values, In<float> weights, In<float> of_rows,
                                 Out<float> out) {
        const Segment own = span_of(item, span, size), none = {0, 0};
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Exponential exponential(ub);
        InputTiles<float> v(ub, values, own);
        InputTiles<float> w(ub, weights, formula >= Formula::weighted ? own : none);
        InputTiles<float> r(ub, of_rows, formula != Formula::product ? own : none);
        OutputTiles<float> output(ub, out + own.begin);
        while (v.advance()) {
            const int32_t count = v.size();
            const Floats result = output.tile();
            const bool has_rows = r.advance();
            if (formula == Formula::quotient) {
                divide(result, v.tile(), r.tile(), count);
            } else if (has_rows) {
                minus(result, v.tile(), r.tile(), count);
            }
            if (formula == Formula::exponential) exponential.in_place(result, count);
            if (w.advance()) times(result, has_rows ? result : v.tile(), w.tile(), count);
            output.send(count);
        }
        return Fault::none;
    }
};

// As MomentsFromSums.
struct MomentsFromTiles {
    static constexpr const char* name = "moments_from_sums";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, int64_t length,
                                 int64_t divisor, In<float> sums, In<float> squares,
                                 Out<float> means, Out<float> variances) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Ints spare = ub.take<int32_t>(kTile), clamped = ub.take<int32_t>(kTile);
        const Floats other = view<float>(spare);
        const Mask is_accurate(ub, kTile);
        InputTiles<float> first(ub, sums, own), second(ub, squares, own);
        OutputTiles<float> mean(ub, means + own.begin), variance(ub, variances + own.begin);
        while (first.advance() && second.advance()) {
            const int32_t count = first.size();
            const Floats result = variance.tile();
            fill(other, static_cast<float>(length), count);
            divide(mean.tile(), first.tile(), other, count);
            times(result, mean.tile(), first.tile(), count);
            times_scalar(other, second.tile(), 0.75f, count);
            minus(other, other, result, count);
            is_accurate.mark_between(spare, 0, kInfinity - 1, clamped, count);
            minus(result, second.tile(), result, count);
            fill(other, static_cast<float>(divisor), count);
            divide(result, result, other, count);
            fill(spare, kNan, count);
            is_accurate.choose(view<int32_t>(result), view<int32_t>(result), spare, count);
            mean.send(count);
            variance.send(count);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
