// The vector unit computes float16, bfloat16, float32 and complex64 alike as floats. Counts here
// are of floats, of which a complex value has two.
#pragma once

#include "kernels/ascend910b/vector/steps.h"
#include "kernels/common/values/values.h"

namespace nps::vec {

template <class T>
inline constexpr bool has_vector_arithmetic =
    is_float16<T> || std::is_same_v<T, float> || std::is_same_v<T, Complex<float>>;

template <class T>
inline constexpr int32_t kParts = is_complex<T> ? 2 : 1;

// The floats of one tile. Complex kernels need twice as many tiles.
template <class T>
inline constexpr int32_t kFloats = 4096 / kParts<T>;

// The vendor's type for one of ours; host code may not name its 16-bit floats.
template <class T>
struct Native {
    using Type = T;
};

template <>
struct Native<Half> {
    using Type = half;
};

template <>
struct Native<BFloat16> {
    using Type = bfloat16_t;
};

template <class T>
using Part = typename Native<std::conditional_t<is_complex<T>, float, T>>::Type;

template <class T>
NPS_DEVICE Out<Part<T>> parts_of(In<T> values) {
    return reinterpret_cast<Out<Part<T>>>(const_cast<Out<T>>(values));
}

// A tile of stored values as floats: the tile itself, unless its values have 16 bits.
template <class T>
class Widened {
  public:
    __aicore__ Widened(UnifiedBuffer& ub, int32_t count)
        : floats_(ub.take<float>(is_float16<T> ? count : 0)) {}

    NPS_DEVICE Floats place_for(const Tile<Part<T>>& stored) const {
        return is_float16<T> ? floats_ : view<float>(stored);
    }

    NPS_DEVICE Floats read(const Tile<Part<T>>& stored, int32_t count) const {
        if constexpr (is_float16<T>) cast(floats_, stored, AscendC::RoundMode::CAST_NONE, count);
        return place_for(stored);
    }

    NPS_DEVICE void write(const Tile<Part<T>>& stored, int32_t count) const {
        if constexpr (is_float16<T>) cast(stored, floats_, AscendC::RoundMode::CAST_RINT, count);
    }

  private:
    Floats floats_;
};

// For complex values, whose parts alternate: a * z is real(a) * z + imag(a) * (i z), which rounds
// just as the usual formula does. For a real T this takes no room and has no use.
template <class T>
class Pairs {
  public:
    __aicore__ explicit Pairs(UnifiedBuffer& ub) {
        if constexpr (is_complex<T>) {
            constexpr int32_t count = kFloats<T>;
            firsts_ = take_places(ub, count);
            partners_ = ub.take<int32_t>(count);
            signs_ = ub.take<float>(count);
            const Ints is_second = partners_;
            bit_field(is_second, firsts_, 2, 1, count);
            cast(signs_, is_second, AscendC::RoundMode::CAST_NONE, count);
            times_scalar(signs_, signs_, 2.0f, count);
            plus_scalar(signs_, signs_, -1.0f, count);
            times_scalar(partners_, is_second, -4, count);
            plus(firsts_, firsts_, partners_, count);
            plus(partners_, partners_, firsts_, count);
            plus_scalar(partners_, partners_, 4, count);
        }
    }

    NPS_DEVICE void times_i(const Floats& to, const Floats& z, int32_t count) const {
        gather(to, z, partners_, count);
        times(to, to, signs_, count);
    }

    // Puts each value's real (0) or imaginary (1) part in the places of both.
    NPS_DEVICE void spread_part(const Floats& to, const Floats& z, uint32_t part,
                                int32_t count) const {
        gather(to, z, firsts_, count, 4 * part);
    }

  private:
    Ints firsts_;
    Ints partners_;
    Floats signs_;
};

// Separates complex values into two planes; the imaginary one starts at `plane`.
NPS_DEVICE void split_planes(const Floats& to, int32_t plane, const Floats& z, int32_t count) {
    for (uint8_t part = 0; part < 2; ++part) {
        uint64_t kept = 0;
        AscendC::GatherMask(to[part * plane], z, static_cast<uint8_t>(1 + part), true,
                            static_cast<uint32_t>(count), {1, 1, 0, 0}, kept);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace nps::vec
