// The arithmetic of a sparse product, for any dtype. A tile of values is a plane for each 32-bit
// word of them, so that the vector unit moves them all alike. It also computes with floats; scalar
// code does for the rest. The dtype is chosen for each tile, and not by a template.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/common/dtype.h"

namespace nps::vec::spgemm {

struct Planes {
    Ints words;
    int32_t pitch;

    NPS_DEVICE Ints operator[](int32_t plane) const { return words[plane * pitch]; }
    NPS_DEVICE Floats floats(int32_t plane) const { return view<float>((*this)[plane]); }
    NPS_DEVICE Planes from(int32_t first) const { return {words[first], pitch}; }

    template <class T>
    struct Words {
        int32_t of[sizeof(T) / 4];
    };

    template <class T>
    NPS_DEVICE T get(int32_t i) const {
        Words<T> value;
        for (uint32_t k = 0; k < sizeof(T) / 4; ++k) value.of[k] = words.GetValue(k * pitch + i);
        return bit_cast<T>(value);
    }

    template <class T>
    NPS_DEVICE void set(int32_t i, T value) const {
        const Words<T> parts = bit_cast<Words<T>>(value);
        for (uint32_t k = 0; k < sizeof(T) / 4; ++k) words.SetValue(k * pitch + i, parts.of[k]);
    }
};

class Ring {
  public:
    // Values are held as `held`, in `words` planes; none if only the pattern is wanted.
    __aicore__ Ring(DType held, int32_t words, DType result)
        : held_(held), result_(result), words_(words) {}

    NPS_DEVICE int32_t words() const { return words_; }
    NPS_DEVICE bool is_vector() const {
        return held_ == DType::float32 || held_ == DType::complex64;
    }

    // As in SciPy, where a sum starts from zero, no term is -0.0. It spoils `a` and `b`.
    NPS_DEVICE void multiply(const Planes& to, const Planes& a, const Planes& b,
                             int32_t count) const {
        if (!is_vector()) return by_scalar(Multiply{to, a, b, count});
        times(to.floats(0), a.floats(0), b.floats(0), count);
        if (held_ == DType::complex64) {
            times(to.floats(1), a.floats(0), b.floats(1), count);
            times(b.floats(1), a.floats(1), b.floats(1), count);
            times(b.floats(0), a.floats(1), b.floats(0), count);
            minus(to.floats(0), to.floats(0), b.floats(1), count);
            plus(to.floats(1), to.floats(1), b.floats(0), count);
        }
        for (int32_t plane = 0; plane < words_; ++plane) {
            plus_scalar(to.floats(plane), to.floats(plane), 0.0f, count);
        }
    }

    // For each of `count` `runs`, adds the terms from its cursor to its end to its sum. All three
    // hold byte offsets.
    struct Runs {
        Planes sums, terms;
        Ints runs, cursors, ends;
        int32_t count;

        template <class T>
        NPS_DEVICE void run() const {
            for (int32_t i = 0; i < count; ++i) {
                const int32_t run = runs.GetValue(i) / 4, end = ends.GetValue(run) / 4;
                T sum = sums.get<T>(run);
                for (int32_t at = cursors.GetValue(run) / 4; at < end; ++at) {
                    sum = add(sum, terms.get<T>(at));
                }
                sums.set(run, sum);
            }
        }
    };

    NPS_DEVICE void finish(const Runs& runs) const { by_scalar(runs); }

    // Rounds sums to what a 16-bit result can hold.
    NPS_DEVICE void round(const Planes& sums, const Ints& scratch, int32_t count) const {
        if (result_ == DType::float16) round_to(view<half>(scratch), sums.floats(0), count);
        if (result_ == DType::bfloat16) round_to(view<bfloat16_t>(scratch), sums.floats(0), count);
    }

    // By their bits, so that a subnormal is never taken for zero.
    NPS_DEVICE void mark_zeros(const Mask& mask, const Planes& sums, const Planes& two_spare,
                               int32_t count) const {
        const Tile<uint16_t> any = view<uint16_t>(two_spare[0]);
        for (int32_t plane = 0; plane < words_; ++plane) {
            const Ints bits = two_spare[plane > 0];
            shift_left(view<uint32_t>(bits), view<uint32_t>(sums[plane]), idle_bits(plane), count);
            if (plane == 0) continue;
            AscendC::Or(any, any, view<uint16_t>(bits), 2 * count);
            AscendC::PipeBarrier<PIPE_V>();
        }
        mask.mark_equal(two_spare[0], 0, count);
    }

  private:
    struct Multiply {
        Planes to, a, b;
        int32_t count;

        template <class T>
        NPS_DEVICE void run() const {
            for (int32_t i = 0; i < count; ++i) {
                to.set(i, add(zero<T>(), nps::multiply(a.get<T>(i), b.get<T>(i))));
            }
        }
    };

    template <class Loop>
    NPS_DEVICE void by_scalar(const Loop& loop) const {
        order<Event::V_S>();
        if (held_ == DType::float32) loop.template run<float>();
        if (held_ == DType::complex64) loop.template run<Complex<float>>();
        if (held_ == DType::int32) loop.template run<int32_t>();
        if (held_ == DType::int64) loop.template run<int64_t>();
        if (held_ == DType::float64) loop.template run<Float64>();
        if (held_ == DType::complex128) loop.template run<Complex<Float64>>();
        order<Event::S_V>();
    }

    // The top bits of a word that do not tell zero: a sign, or what a narrow integer drops.
    NPS_DEVICE uint32_t idle_bits(int32_t plane) const {
        if (result_ == DType::int8 || result_ == DType::uint8) return 24;
        if (result_ == DType::int16 || result_ == DType::uint16) return 16;
        if (held_ == DType::int32 || held_ == DType::int64) return 0;
        return is_vector() || plane % 2 == 1;
    }

    template <class Narrow>
    NPS_DEVICE static void round_to(const Tile<Narrow>& narrow, const Floats& sums, int32_t count) {
        cast(narrow, sums, AscendC::RoundMode::CAST_RINT, count);
        cast(sums, narrow, AscendC::RoundMode::CAST_NONE, count);
    }

    DType held_;
    DType result_;
    int32_t words_;
};

}  // namespace nps::vec::spgemm
