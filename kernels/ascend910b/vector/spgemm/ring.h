// The arithmetic of a sparse product, for any dtype. A tile of values is a plane for each 32-bit
// word of them, so that the vector unit moves them all alike. It also computes float32, complex64
// and float64; scalar code does the rest. The dtype is chosen for each tile, and not by a template.
#pragma once

#include "kernels/ascend910b/vector/planar/algebra.h"
#include "kernels/common/dtype.h"

namespace nps::vec::spgemm {

using planar::Planes;

template <class T>
struct WordsOf {
    static constexpr int32_t kCount = sizeof(T) / 4;

    int32_t word[kCount];
};

template <class T>
NPS_DEVICE T get(const Planes& planes, int32_t i) {
    WordsOf<T> words;
    for (int32_t k = 0; k < WordsOf<T>::kCount; ++k) words.word[k] = planes[k].GetValue(i);
    return bit_cast<T>(words);
}

template <class T>
NPS_DEVICE void set(const Planes& planes, int32_t i, T value) {
    const auto words = bit_cast<WordsOf<T>>(value);
    for (int32_t k = 0; k < WordsOf<T>::kCount; ++k) planes[k].SetValue(i, words.word[k]);
}

// Values are held as `held`, in `words` planes: none if only the pattern is wanted.
struct Form {
    DType held;
    DType result;
    int32_t words;
};

class Ring {
  public:
    __aicore__ Ring(UnifiedBuffer& ub, Form form, const Ints& places)
        : held_(form.held),
          result_(form.result),
          words_(form.words),
          algebra_(ub,
                   held_ == DType::float64     ? planar::Kind::doubles
                   : held_ == DType::complex64 ? planar::Kind::complex
                                               : planar::Kind::floats,
                   places) {}

    NPS_DEVICE int32_t words() const { return words_; }

    // As in SciPy, where a sum starts from zero, no term is -0.0. It spoils `b` and the mask.
    NPS_DEVICE void multiply(const Planes& to, const Planes& a, const Planes& b, const Mask& mask,
                             int32_t count) const {
        if (!has_floats() && held_ != DType::float64) return by_scalar(Multiply{to, a, b, count});
        algebra_.multiply(to, a, b, count);
        if (held_ == DType::float64) {
            mark_zeros(mask, to, b, count);
            mask.invert(count);
            return mask.zero_unmarked(view<float>(to[1]), count);
        }
        for (int32_t plane = 0; plane < words_; ++plane) {
            plus_scalar(view<float>(to[plane]), view<float>(to[plane]), 0.0f, count);
        }
    }

    // Whether `add_to` on all `lanes` is quicker than scalar code on the `active` ones.
    NPS_DEVICE bool repays_vectors(int32_t active, int32_t lanes) const {
        if (held_ == DType::float64) return active >= 4 * kBlock + lanes / 16;
        return has_floats() && active >= 2 * kBlock + lanes / 16;
    }

    NPS_DEVICE void add_to(const Planes& sums, const Planes& terms, int32_t count) const {
        algebra_.add(sums, sums, terms, count);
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
                T sum = get<T>(sums, run);
                for (int32_t at = cursors.GetValue(run) / 4; at < end; ++at) {
                    sum = add(sum, get<T>(terms, at));
                }
                set(sums, run, sum);
            }
        }
    };

    NPS_DEVICE void finish(const Runs& runs) const { by_scalar(runs); }

    // Rounds sums to what a 16-bit result can hold.
    NPS_DEVICE void round(const Planes& sums, const Ints& scratch, int32_t count) const {
        if (result_ == DType::float16) round_to(view<half>(scratch), view<float>(sums[0]), count);
        if (result_ == DType::bfloat16)
            round_to(view<bfloat16_t>(scratch), view<float>(sums[0]), count);
    }

    // By their bits, so that a subnormal is never taken for zero.
    NPS_DEVICE void mark_zeros(const Mask& mask, const Planes& sums, const Planes& two_spare,
                               int32_t count) const {
        for (int32_t plane = 0; plane < words_; ++plane) {
            const Ints bits = two_spare[plane > 0];
            shift_left(view<uint32_t>(bits), view<uint32_t>(sums[plane]), idle_bits(plane), count);
            if (plane > 0) unite_bits(two_spare[0], bits, count);
        }
        mask.mark_equal(two_spare[0], 0, count);
    }

  private:
    NPS_DEVICE bool has_floats() const {
        return held_ == DType::float32 || held_ == DType::complex64;
    }

    struct Multiply {
        Planes to, a, b;
        int32_t count;

        template <class T>
        NPS_DEVICE void run() const {
            for (int32_t i = 0; i < count; ++i) {
                set(to, i, add(zero<T>(), nps::multiply(get<T>(a, i), get<T>(b, i))));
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
        return has_floats() || plane % 2 == 1;
    }

    template <class Narrow>
    NPS_DEVICE static void round_to(const Tile<Narrow>& narrow, const Floats& sums, int32_t count) {
        cast(narrow, sums, AscendC::RoundMode::CAST_RINT, count);
        cast(sums, narrow, AscendC::RoundMode::CAST_NONE, count);
    }

    DType held_;
    DType result_;
    int32_t words_;
    planar::Algebra algebra_;
};

}  // namespace nps::vec::spgemm
