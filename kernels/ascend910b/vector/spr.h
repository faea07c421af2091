// The packed rank-1 update. Columns j and n - 1 - j hold n + 1 elements together, so a range of
// such pairs gives every core the same work. Copies are exact to the byte, so neighbouring columns
// can belong to different cores. A core takes its columns a band of rows at a time, so that they
// share one copy of x.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/planar/algebra.h"
#include "kernels/ascend910b/vector/staged.h"
#include "kernels/common/values/by_value.h"

namespace nps::vec {

// The other types are bound by their arithmetic, and bands would only cut their columns up.
template <class T>
inline constexpr bool takes_bands = has_vector_arithmetic<T> && !is_complex<T>;

template <class T>
class ColumnUpdater {
  public:
    __aicore__ explicit ColumnUpdater(UnifiedBuffer& ub)
        : pairs_(ub),
          turned_(ub.take<float>(is_complex<T> ? kSize : 0)),
          arena_(ub.take<Part<T>>(kArena)),
          held_(ub.take<Part<T>>(takes_bands<T> ? kSize : 0)),
          widened_x_(ub, kSize),
          widened_column_(ub, kSize) {}

    // Keeps a band of x in UB, for the columns' parts that begin at its top.
    NPS_DEVICE void hold(In<T> x, int32_t length) {
        order<Event::V_MTE2>();
        copy_in<Part<T>>(held_, parts_of<T>(x), length);
        order<Event::MTE2_V>();
        held_from_ = x;
    }

    // column += x * factor.
    NPS_DEVICE void update(Out<T> column, In<T> x, int64_t length, Accumulator<T> factor) {
        constexpr int64_t most = kSize / kParts<T>;
        for (int64_t done = 0; done < length; done += most) {
            const auto part = static_cast<int32_t>(smaller(length - done, most));
            update_part(column + done, x + done, part, factor);
        }
    }

  private:
    static constexpr int32_t kSize = kFloats<T>;
    static constexpr int32_t kArena = 32 * 1024;

    // A part that begins below the top of a band brings its own copy of x, since a vector operand
    // cannot start just anywhere.
    NPS_DEVICE void update_part(Out<T> column, In<T> x, int32_t length, Accumulator<T> factor) {
        const int32_t count = length * kParts<T>, room = round_up(count, 2 * kLanes);
        const Tile<Part<T>> stored = claim(2 * room), own = stored[room];
        const bool is_held = x == held_from_;
        copy_in<Part<T>>(stored, parts_of<T>(column), count);
        if (!is_held) copy_in<Part<T>>(own, parts_of<T>(x), count);
        order<Event::MTE2_V>();
        const Floats terms = widened_x_.place_for(own);
        scale(terms, widened_x_.read(is_held ? held_ : own, count), factor, count);
        const Floats sums = widened_column_.read(stored, count);
        plus(sums, sums, terms, count);
        widened_column_.write(stored, count);
        order<Event::V_MTE3>();
        copy_out<Part<T>>(parts_of<T>(column), stored, count);
    }

    // Columns take the arena in order, so that the copies of many can be under way at once.
    NPS_DEVICE Tile<Part<T>> claim(int32_t count) {
        if (used_ + count > kArena) {
            order<Event::MTE3_MTE2>();
            used_ = 0;
        }
        used_ += count;
        return arena_[used_ - count];
    }

    NPS_DEVICE void scale(const Floats& to, const Floats& values, Accumulator<T> factor,
                          int32_t count) const {
        if constexpr (is_complex<T>) {
            pairs_.times_i(turned_, values, count);
            times_scalar(turned_, turned_, factor.imag, count);
            times_scalar(to, values, factor.real, count);
            plus(to, to, turned_, count);
        } else {
            times_scalar(to, values, factor, count);
        }
    }

    Pairs<T> pairs_;
    Floats turned_;
    Tile<Part<T>> arena_;
    int32_t used_ = 0;
    Tile<Part<T>> held_;
    In<T> held_from_ = nullptr;
    Widened<T> widened_x_;
    Widened<T> widened_column_;
};

// The same for float64, whose arithmetic takes so long that copies need not overlap it.
class DoubleColumnUpdater {
  public:
    __aicore__ explicit DoubleColumnUpdater(UnifiedBuffer& ub)
        : places_(take_places(ub, kSize)),
          algebra_(ub, planar::Kind::doubles, places_),
          weaver_(ub, 2),
          staging_(ub.take<int32_t>(2 * kSize)),
          factors_(planar::take_planes(ub, kSize, 2)),
          terms_(planar::take_planes(ub, kSize, 2)),
          sums_(planar::take_planes(ub, kSize, 2)) {}

    NPS_DEVICE void update(Out<Float64> column, In<Float64> x, int64_t length,
                           Float64 factor) const {
        for (int64_t done = 0; done < length; done += kSize) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(length - done, kSize));
            const auto stored = reinterpret_cast<Out<int32_t>>(column + done);
            weaver_.read(terms_, reinterpret_cast<In<int32_t>>(x + done), staging_, count);
            weaver_.read(sums_, stored, staging_, count);
            fill(factors_[0], static_cast<int32_t>(factor.bits), count);
            fill(factors_[1], static_cast<int32_t>(factor.bits >> 32), count);
            algebra_.multiply(terms_, terms_, factors_, count);
            algebra_.add(sums_, sums_, terms_, count);
            weaver_.write(stored, sums_, staging_, places_, count);
        }
    }

  private:
    static constexpr int32_t kSize = planar::Doubles::kChunk;

    Ints places_;
    planar::Algebra algebra_;
    planar::Weaver weaver_;
    Ints staging_;
    planar::Planes factors_;
    planar::Planes terms_;
    planar::Planes sums_;
};

// The same with the arithmetic in scalar code, for the other types.
template <class T>
class ScalarColumnUpdater {
  public:
    __aicore__ explicit ScalarColumnUpdater(UnifiedBuffer& ub) : tiles_(ub, 2 * kBytes) {}

    NPS_DEVICE void update(Out<T> column, In<T> x, int64_t length, T factor) {
        for (int64_t done = 0; done < length; done += kSize) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(length - done, kSize));
            const auto stored = reinterpret_cast<Out<uint8_t>>(column + done);
            const Bytes sums = tiles_.next(), terms = sums[kBytes];
            copy_in<uint8_t>(sums, stored, count * sizeof(T));
            copy_in<uint8_t>(terms, reinterpret_cast<In<uint8_t>>(x + done), count * sizeof(T));
            order<Event::MTE2_S>();
            for (int32_t i = 0; i < count; ++i) {
                set_value(sums, i,
                          add(value_at<T>(sums, i), multiply(value_at<T>(terms, i), factor)));
            }
            hand_over<Event::S_MTE3, Event::MTE3_MTE2>();
            order<Event::S_MTE2>();
            copy_out<uint8_t>(stored, sums, count * sizeof(T));
        }
    }

  private:
    static constexpr int32_t kSize = 1024;
    static constexpr int32_t kBytes = kSize * sizeof(T);

    Staged<uint8_t> tiles_;
};

template <class T>
struct UpdatePacked {
    static constexpr const char* name = "spr";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t n, uint64_t alpha_low,
                                 uint64_t alpha_high, In<T> x, Out<T> ap, bool lower) {
        const Accumulator<T> scale = widen(from_arguments<T>(alpha_low, alpha_high));
        if (is_zero(scale)) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        using Wide = std::conditional_t<std::is_same_v<T, Float64>, DoubleColumnUpdater,
                                        ScalarColumnUpdater<T>>;
        std::conditional_t<has_vector_arithmetic<T>, ColumnUpdater<T>, Wide> updater(ub);
        const int64_t pairs = (n + 1) / 2;
        const Segment own = {pairs * core / cores, pairs * (core + 1) / cores};
        const int64_t height = takes_bands<T> ? kFloats<T> : n;
        for (int64_t top = 0; top < n; top += height) {
            const Segment band = {top, smaller(top + height, n)};
            if constexpr (takes_bands<T>) updater.hold(x + top, length_of(band));
            for (int64_t pair = own.begin; pair < own.end; ++pair) {
                for (int32_t side = 0; side < (2 * pair + 1 == n ? 1 : 2); ++side) {
                    const int64_t j = side == 0 ? pair : n - 1 - pair;
                    const Segment rows = lower ? Segment{larger(top, j), band.end}
                                               : Segment{top, smaller(j + 1, band.end)};
                    if (rows.begin >= rows.end) continue;
                    // As in the reference BLAS: an Inf elsewhere in x leaves this column alone.
                    const Accumulator<T> factor = widen(load(x, j));
                    if (is_zero(factor)) continue;
                    const int64_t row_zero = lower ? j * n - j * (j + 1) / 2 : j * (j + 1) / 2;
                    updater.update(ap + row_zero + rows.begin, x + rows.begin, length_of(rows),
                                   multiply(scale, factor));
                }
            }
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
