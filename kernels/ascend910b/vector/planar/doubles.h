// float64 sums and products on the vector unit, from its int32 and float instructions, with the
// bits that SoftDouble gives. Plane 0 holds the low words and plane 1 the high ones.
//
// A significand is two limbs of 28 bits, with three bits to spare at the bottom. The unit cannot
// shift each lane by its own count, so it multiplies by powers of two. Scalar code redoes the lanes
// that are infinite or NaN, come near either end of the exponents, or lose over 12 bits by
// cancelling.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/planar/planes.h"

namespace nps::vec::planar {

class Doubles {
  public:
    static constexpr int32_t kChunk = 1024;
    // Neighbouring registers start in different groups of UB's banks, which are read side by side.
    static constexpr int32_t kPitch = kChunk + kLanes;
    static constexpr int32_t kRegisterWords = 12 * kPitch;

    // `places` counts to a chunk.
    __aicore__ Doubles(const Ints& registers, const Mask& mask, const Ints& places)
        : registers_(registers), mask_(mask), places_(places) {}

    // For at most a chunk. `to` may be an operand.
    NPS_DEVICE_OUTLINED void compute(bool multiplies, const Planes& to, const Planes& a,
                                     const Planes& b, int32_t count) const {
        int32_t redone = count;
        if (count >= kLeastForVectors) {
            multiplies ? multiply(a, b, Chains{count}) : add(a, b, Chains{count});
            mask_.mark_equal(at(kTrouble), 0, count);
            mask_.invert(count);
            redone = mask_.compress(at(kFirst), places_, count);
        } else {
            order<Event::V_S>();
        }
        const Planes result = {at(kLow), kPitch, 2};
        for (int32_t k = 0; k < redone; ++k) {
            const int32_t i = redone == count ? k : at(kFirst).GetValue(k) / 4;
            const SoftDouble x = value_at(a, i), y = value_at(b, i);
            const uint64_t bits = (multiplies ? x * y : x + y).bits;
            result[0].SetValue(i, static_cast<int32_t>(bits));
            result[1].SetValue(i, static_cast<int32_t>(bits >> 32));
        }
        order<Event::S_V>();
        copy_planes(to, result, count);
    }

    NPS_DEVICE static SoftDouble value_at(const Planes& planes, int32_t i) {
        const auto low = static_cast<uint32_t>(planes[0].GetValue(i));
        return {uint64_t{static_cast<uint32_t>(planes[1].GetValue(i))} << 32 | low};
    }

  private:
    // Scalar code is done with fewer before the vector instructions have all started.
    static constexpr int32_t kLeastForVectors = 16;

    // The registers before kTrouble have no fixed use.
    enum Register : int32_t {
        kTrouble = 4,
        kSign,
        kExponent,
        kFirst,
        kSecond,
        kThird,
        kLow,
        kHigh
    };

    NPS_DEVICE Ints at(int32_t which) const { return registers_[which * kPitch]; }

    // Leaves in `top`, a high word without its sign, the significand's 21 bits.
    NPS_DEVICE void take_exponent(const Ints& exponent, const Ints& top, Chains on) const {
        on(exponent, top).right(20).at_least(1);
        on(at(kThird), exponent).plus(-1).left(20);
        on(top).minus(at(kThird));
    }

    NPS_DEVICE void make_limbs(const Ints& high, const Ints& low, const Ints& top,
                               const Ints& bottom, Chains on) const {
        on(at(kThird), bottom).right(25);
        on(high, top).left(7).plus(at(kThird));
        on(low, bottom).left(7).right(4);
    }

    NPS_DEVICE void add(const Planes& a, const Planes& b, Chains on) const {
        const Ints big = at(0), small = at(1), big_low = at(2), small_low = at(3);
        const Ints sign = at(kSign), scale = at(kFirst), u = at(kSecond), v = at(kThird);
        const Ints high = at(kHigh), low = at(kLow), direction = at(kTrouble);
        on(u, a[1]).low_bits(31);
        on(v, b[1]).low_bits(31);
        on(big, u).at_least(v);
        on(small, u).at_most(v);
        mask_.mark_equal(big, u, on.count);
        mask_.choose(big_low, a[0], b[0], on.count);
        mask_.choose(small_low, b[0], a[0], on.count);
        mask_.choose(sign, a[1], b[1], on.count);
        on(u, a[1]).right(31);
        on(direction, b[1]).right(31).minus(u).times(direction).times(-2).plus(1);
        take_exponent(at(kExponent), big, on);
        take_exponent(scale, small, on);
        on(scale).minus(at(kExponent)).at_least(-60).plus(127).left(23);
        make_limbs(high, low, big, big_low, on);

        // The smaller operand is scaled as three floats, which is exact. Their bits do not overlap,
        // so the floor of their sum is the sum of their floors.
        const Ints floors = big, ceilings = big_low;
        on(u, small_low).low_bits(8).to_float().float_times(scale).float_times(4.0f);
        on(floors, u).floor();
        on(ceilings, u).ceiling();
        on(small_low).right(8);
        for (int32_t upper = 0; upper < 2; ++upper) {
            const Ints piece = upper ? small : small_low;
            on(u, piece).to_float().float_times(scale).float_times(upper ? 0x1p7f : 0x1p-17f);
            on(v, u).floor();
            on(piece, v).times(direction);
            on(high).plus(piece);
            on(v).to_float();
            on(u).float_minus(v).float_times(0x1p27f);
            on(v, u).floor();
            on(floors).plus(v);
            on(v, u).ceiling();
            on(ceilings).plus(v);
        }
        // The last bit tells whether anything was dropped.
        on(u, floors).plus(1).at_most(ceilings).plus(floors).times(direction);
        on(low).plus(u);
        on(u, low).signed_right(28);
        on(high).plus(u);
        on(low).low_bits(28);

        // Opposite numbers add up to a positive zero.
        mark_nonzero(on);
        on(direction).at_least(at(0));
        on(sign).right(31).times(direction);
        finish(14, on);
    }

    NPS_DEVICE void multiply(const Planes& a, const Planes& b, Chains on) const {
        const Ints exponent = at(kExponent), term = at(kThird), high = at(kHigh), low = at(kLow);
        const Ints left[4] = {at(0), at(1), at(2), at(3)};
        const Ints right[4] = {at(kTrouble), at(kSign), at(kFirst), at(kSecond)};
        make_quarters(left, exponent, a, on);
        make_quarters(right, high, b, on);
        on(term, exponent).at_least(high).plus(-2046).times(4096);
        on(exponent).plus(high).plus(-1022).at_least(term);

        // Columns of 14 bits: four that only tell whether they are zero, then the two limbs.
        for (int32_t column = 0; column < 7; ++column) {
            for (int32_t i = larger(column - 3, 0); i <= smaller(column, 3); ++i) {
                on(column == 0 ? high : term, left[i]).times(right[column - i]);
                if (column > 0) on(high).plus(term);
            }
            if (column == 6) break;
            on(column == 0 ? low : term, high).low_bits(14);
            on(high).right(14);
            if (column == 4) on(low).at_most(1);
            if (column == 5) on(term).left(14);
            if (column > 0) on(low).bit_or(term);
        }
        on(term, a[1]).right(31);
        on(at(kSign), b[1]).right(31).plus(term);
        mark_nonzero(on);
        finish(2, on);
    }

    NPS_DEVICE void make_quarters(const Ints quarters[4], const Ints& exponent, const Planes& from,
                                  Chains on) const {
        on(quarters[2], from[1]).low_bits(31);
        take_exponent(exponent, quarters[2], on);
        make_limbs(quarters[2], quarters[0], quarters[2], from[0], on);
        for (int32_t i = 0; i < 4; i += 2) {
            on(quarters[i + 1], quarters[i]).right(14);
            on(quarters[i]).low_bits(14);
        }
    }

    // Register 0 becomes 0 where both limbs are, and else 1.
    NPS_DEVICE void mark_nonzero(Chains on) const {
        on(at(0), at(kHigh)).bit_or(at(kLow)).low_bits(31).at_most(1);
    }

    // Moves the leading one up to bit 28 of the high limb, rounds, and packs the two words.
    NPS_DEVICE void finish(int32_t longest_shift, Chains on) const {
        const Ints nonzero = at(0), shift = at(1), factor = at(2), trouble = at(kTrouble);
        const Ints exponent = at(kExponent), u = at(kSecond), v = at(kThird);
        const Ints high = at(kHigh), low = at(kLow);
        on(shift, high).signed_right(5).to_float().signed_right(23).times(-1).plus(150);
        on(u, exponent).times(-1).plus(longest_shift + 1);
        on(trouble, shift).plus(-longest_shift).at_least(u).times(nonzero);
        on(u, exponent).plus(-2044);
        on(trouble).at_least(u).at_least(0);

        on(factor, shift).at_most(longest_shift).plus(127).left(23).floor();
        on(u, low).right(14).times(factor);
        on(v, u).right(14);
        on(high).times(factor).plus(v);
        on(u).left(18).right(4);
        on(low).low_bits(14).times(factor).plus(u);

        on(u, low).left(27).right(31).plus(7);
        on(low).plus(u).right(4);
        on(u, low).right(24);
        on(high).plus(u);
        on(u, high).left(24);
        on(low).low_bits(24).bit_or(u);
        on(exponent).minus(shift).left(20);
        on(at(kSign)).left(31);
        on(high).right(8).plus(exponent).times(nonzero).bit_or(at(kSign));
    }

    Ints registers_;
    Mask mask_;
    Ints places_;
};

}  // namespace nps::vec::planar
