// Vector instructions on the 32-bit words of one tile, written as a chain of calls. The first
// reads the source, and each leaves its result in the destination for the next.
#pragma once

#include "kernels/ascend910b/vector/steps.h"

namespace nps::vec::planar {

class Chain {
  public:
    __aicore__ Chain(const Ints& to, const Ints& from, int32_t count)
        : to_(to), from_(from), count_(count) {}

#define NPS_LINK(name, Parameter, call)         \
    NPS_DEVICE Chain& name(Parameter operand) { \
        call;                                   \
        from_ = to_;                            \
        return *this;                           \
    }
#define NPS_WORDS(name, Parameter, step) \
    NPS_LINK(name, Parameter, step(to_, from_, operand, count_))
#define NPS_VIEWED(name, Parameter, T, step, second) \
    NPS_LINK(name, Parameter, step(view<T>(to_), view<T>(from_), second, count_))

    NPS_WORDS(plus, const Ints&, vec::plus)
    NPS_WORDS(plus, int32_t, plus_scalar)
    NPS_WORDS(minus, const Ints&, vec::minus)
    NPS_WORDS(times, const Ints&, vec::times)
    NPS_WORDS(times, int32_t, times_scalar)
    NPS_WORDS(at_least, const Ints&, greatest)
    NPS_WORDS(at_least, int32_t, vec::at_least)
    NPS_WORDS(at_most, const Ints&, least)
    NPS_WORDS(at_most, int32_t, vec::at_most)
    NPS_WORDS(signed_right, int32_t, shift_right)
    NPS_VIEWED(left, uint32_t, uint32_t, shift_left, operand)
    NPS_VIEWED(right, uint32_t, uint32_t, shift_right, operand)
    NPS_VIEWED(float_minus, const Ints&, float, vec::minus, view<float>(operand))
    NPS_VIEWED(float_times, const Ints&, float, vec::times, view<float>(operand))
    NPS_VIEWED(float_times, float, float, times_scalar, operand)
    NPS_LINK(bit_or, const Ints&,
             either(view<uint16_t>(to_), view<uint16_t>(from_), view<uint16_t>(operand),
                    2 * count_))
    NPS_LINK(to_integer, AscendC::RoundMode, cast(to_, view<float>(from_), operand, count_))
#undef NPS_VIEWED
#undef NPS_WORDS
#undef NPS_LINK

    NPS_DEVICE Chain& to_float() {
        cast(view<float>(to_), from_, AscendC::RoundMode::CAST_NONE, count_);
        from_ = to_;
        return *this;
    }

    NPS_DEVICE Chain& floor() { return to_integer(AscendC::RoundMode::CAST_FLOOR); }
    NPS_DEVICE Chain& ceiling() { return to_integer(AscendC::RoundMode::CAST_CEIL); }
    NPS_DEVICE Chain& low_bits(uint32_t width) { return left(32 - width).right(32 - width); }

    // 1 where the word is less than `bound`, else 0. Their difference must not overflow.
    NPS_DEVICE Chain& is_below(const Ints& bound) { return minus(bound).right(31); }
    NPS_DEVICE Chain& is_below(int32_t bound) { return plus(-bound).right(31); }

  private:
    Ints to_;
    Ints from_;
    int32_t count_;
};

// Starts chains on the first `count` words.
struct Chains {
    NPS_DEVICE Chain operator()(const Ints& to, const Ints& from) const {
        return {to, from, count};
    }
    NPS_DEVICE Chain operator()(const Ints& tile) const { return {tile, tile, count}; }

    int32_t count;
};

}  // namespace nps::vec::planar
