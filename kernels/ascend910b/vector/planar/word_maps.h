// The maps and casts that the vector unit has no instruction for, made from operations on 32-bit
// words. Each core takes a range of the tiles.
#pragma once

#include "kernels/ascend910b/vector/lines.h"
#include "kernels/ascend910b/vector/planar/algebra.h"
#include "kernels/ascend910b/vector/streams.h"
#include "kernels/common/dtype.h"
#include "kernels/common/values/convert.h"

namespace nps::vec::planar {

inline constexpr int32_t kWordTile = 2048;

struct TwoOperands {
    __aicore__ TwoOperands(UnifiedBuffer& ub, Kind kind)
        : parts(Algebra::parts_of(kind)),
          places(take_places(ub, Doubles::kChunk)),
          staging(ub.take<int32_t>(2 * kWordTile)),
          x(take_planes(ub, kWordTile, parts)),
          y(take_planes(ub, kWordTile, parts)),
          algebra(ub, kind, places),
          weaver(ub, parts) {}

    int32_t parts;
    Ints places;
    Ints staging;
    Planes x;
    Planes y;
    Algebra algebra;
    Weaver weaver;
};

// Changes of sign, and the arithmetic of float64. Operands are as for MapLines.
template <Kind kind>
struct MapWords {
    static constexpr const char* name = "map";
    using Operation = dense::Operation;

    static constexpr bool computes(Operation operation) {
        if (kind == Kind::complex && operation == Operation::conjugate) return true;
        return operation == Operation::negative ||
               (kind == Kind::doubles && MapLines<float>::computes(operation));
    }

    // Strides count values.
    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t lines, int64_t rows,
                                 int64_t length, Out<int32_t> out, int64_t o0, int64_t o1,
                                 In<int32_t> a, int64_t a0, int64_t a1, int64_t a2, In<int32_t> b,
                                 int64_t b0, int64_t b1, int64_t b2, Operation operation) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const auto [parts, places, staging, x, y, algebra, weaver] = TwoOperands(ub, kind);
        const LinePieces pieces(lines, rows, length, kWordTile);
        const Segment share = pieces.share(core, cores);
        for (int64_t piece = share.begin; piece < share.end; ++piece) {
            const dense::Position at = pieces.start(piece);
            const Chains on{pieces.length_from(at)};
            fetch(weaver, x, a + offset_of(at, a0, a1, a2) * parts, a2 == 0, staging, on.count);
            if (operation < dense::first_unary_operation) {
                fetch(weaver, y, b + offset_of(at, b0, b1, b2) * parts, b2 == 0, staging, on.count);
            }
            if (operation == Operation::absolute) {
                on(x[1]).low_bits(31);
            } else if (operation == Operation::multiply) {
                algebra.multiply(x, x, y, on.count);
            } else if (operation < dense::first_unary_operation) {
                if (operation == Operation::subtract) flip_sign(y[1], staging, on);
                algebra.add(x, x, y, on.count);
            } else {
                flip_sign(x[parts - 1], staging, on);
                if (kind == Kind::complex && operation == Operation::negative) {
                    flip_sign(x[0], staging, on);
                }
            }
            weaver.write(out + offset_of(at, o0, o1, 1) * parts, x, staging, places, on.count);
        }
        return Fault::none;
    }

    NPS_DEVICE static void fetch(const Weaver& weaver, const Planes& to, In<int32_t> from,
                                 bool is_constant, const Ints& staging, int32_t count) {
        if (!is_constant) return weaver.read(to, from, staging, count);
        drain();
        for (int32_t part = 0; part < to.parts; ++part) fill(to[part], load(from, part), count);
    }

    NPS_DEVICE static void flip_sign(const Ints& words, const Ints& scratch, Chains on) {
        on(scratch, words).right(31).plus(1).left(31);
        on(words).low_bits(31).bit_or(scratch);
    }
};

// out = factor * scaled + other, for a factor of one or two words. An item is one core's span.
struct AddScaledWords {
    static constexpr const char* name = "add_scaled";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, Kind kind,
                                 uint64_t factor, In<int32_t> scaled, In<int32_t> other,
                                 Out<int32_t> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const auto [parts, places, staging, x, y, algebra, weaver] = TwoOperands(ub, kind);
        const Segment own = span_of(item, span, size);
        for (int64_t first = own.begin; first < own.end; first += kWordTile) {
            const int32_t count = length_of({first, smaller(first + kWordTile, own.end)});
            weaver.read(x, scaled + first * parts, staging, count);
            for (int32_t part = 0; part < parts; ++part) {
                fill(y[part], static_cast<int32_t>(factor >> 32 * part), count);
            }
            algebra.multiply(x, x, y, count);
            weaver.read(y, other + first * parts, staging, count);
            algebra.add(x, x, y, count);
            weaver.write(out + first * parts, x, staging, places, count);
        }
        return Fault::none;
    }
};

// float32 to and from float64, and int64 to int32, which wraps. An item is one core's span.
struct CastWords {
    static constexpr const char* name = "cast";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, DType dtype,
                                 In<int32_t> from, Out<int32_t> to) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Ints places = take_places(ub, kWordTile), staging = ub.take<int32_t>(2 * kWordTile);
        const Planes one = take_planes(ub, kWordTile, 1), two = take_planes(ub, kWordTile, 2);
        const Planes scratch = take_planes(ub, kWordTile, 3);
        const Weaver narrow(ub, 1), wide(ub, 2);
        const Mask mask(ub, kWordTile);
        const Segment own = span_of(item, span, size);
        for (int64_t first = own.begin; first < own.end; first += kWordTile) {
            const Chains on{length_of({first, smaller(first + kWordTile, own.end)})};
            if (dtype == DType::float64) {
                narrow.read(one, from + first, staging, on.count);
                to_doubles(two, one[0], scratch, on);
                wide.write(to + 2 * first, two, staging, places, on.count);
                continue;
            }
            wide.read(two, from + 2 * first, staging, on.count);
            if (dtype == DType::float32) to_floats(one[0], two, scratch, mask, places, on);
            narrow.write(to + first, dtype == DType::float32 ? one : two, staging, places,
                         on.count);
        }
        return Fault::none;
    }

    static constexpr int32_t kBiasGap = 1023 - 127;
    static constexpr int32_t kInfinity = 0x7f800000;

    // A subnormal float's bits, converted as an integer, are the same number times 2^149.
    NPS_DEVICE static void to_doubles(const Planes& to, const Ints& from, const Planes& scratch,
                                      Chains on) {
        const Ints magnitude = scratch[0], flag = scratch[1], bias = scratch[2];
        on(magnitude, from).low_bits(31);
        on(flag, magnitude).is_below(1 << 23);
        on(to[0], magnitude).to_float().minus(magnitude).times(flag).plus(magnitude);
        on(bias, flag).times(-149).plus(2 * kBiasGap);
        on(flag, magnitude).is_below(kInfinity).times(kBiasGap);
        on(bias).minus(flag).left(20);
        on(flag, magnitude).at_most(1);
        on(to[1], to[0]).right(3).plus(bias).times(flag);
        on(to[0]).left(29);
        on(flag, magnitude).plus(-kInfinity).at_least(0).at_most(1).left(19);
        on(bias, from).right(31).left(31);
        on(to[1]).bit_or(flag).bit_or(bias);
    }

    // Scalar code redoes what is not finite, or becomes subnormal.
    NPS_DEVICE static void to_floats(const Ints& to, const Planes& from, const Planes& scratch,
                                     const Mask& mask, const Ints& places, Chains on) {
        const Ints magnitude = scratch[0], u = scratch[1], v = scratch[2];
        on(magnitude, from[1]).low_bits(31).plus(-(kBiasGap << 20));
        on(u, from[0]).right(29);
        on(to, magnitude).at_least(0).at_most(kInfinity >> 3).left(3).plus(u);
        on(u).low_bits(1).plus((1 << 28) - 1);
        on(v, from[0]).low_bits(29).plus(u).right(29);
        on(u, magnitude).at_least(0).at_most(1);
        on(to).plus(v).at_most(kInfinity).times(u);
        on(u, from[1]).right(31).left(31);
        on(to).bit_or(u);

        on(magnitude).signed_right(20);
        on(u, magnitude).plus(24).right(31);
        on(v, magnitude).is_below(1).minus(u).plus(1);
        on(u, magnitude).is_below(2047 - kBiasGap);
        mask.mark_equal(u, v, on.count);
        mask.invert(on.count);
        const int32_t redone = mask.compress(u, places, on.count);
        for (int32_t k = 0; k < redone; ++k) {
            const int32_t i = u.GetValue(k) / 4;
            to.SetValue(i, bit_cast<int32_t>(convert<float>(Doubles::value_at(from, i))));
        }
        order<Event::S_V>();
    }
};

}  // namespace nps::vec::planar
