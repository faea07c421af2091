// Tiles of values whose dtype is known only at run time. A kernel that mostly moves values is then
// built once, and chooses its arithmetic once for each tile.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/ascend910b/vector/workspace.h"
#include "kernels/common/dtype.h"

namespace nps::vec {

// The words in which UB holds a T.
template <class T>
struct Words {
    using Word = typename AsWord<std::conditional_t<(sizeof(T) > 8), uint64_t, T>>::Word;
    static constexpr int32_t kCount = sizeof(T) / sizeof(Word);

    Word word[kCount];
};

template <class T>
NPS_DEVICE T value_at(const Bytes& values, int32_t i) {
    const auto tile = view<typename Words<T>::Word>(values);
    Words<T> words;
    for (int32_t k = 0; k < Words<T>::kCount; ++k)
        words.word[k] = tile.GetValue(i * Words<T>::kCount + k);
    return bit_cast<T>(words);
}

template <class T>
NPS_DEVICE void set_value(const Bytes& values, int32_t i, T value) {
    const auto tile = view<typename Words<T>::Word>(values);
    const auto words = bit_cast<Words<T>>(value);
    for (int32_t k = 0; k < Words<T>::kCount; ++k)
        tile.SetValue(i * Words<T>::kCount + k, words.word[k]);
}

// Calls action.run<T>() with the type that the host's with_ring gives.
template <class Action>
NPS_DEVICE void run_as_ring(DType dtype, const Action& action) {
    if (dtype == DType::float32) return action.template run<float>();
    if (dtype == DType::float64) return action.template run<Float64>();
    if (dtype == DType::float16) return action.template run<Half>();
    if (dtype == DType::bfloat16) return action.template run<BFloat16>();
    if (dtype == DType::complex64) return action.template run<Complex<float>>();
    if (dtype == DType::complex128) return action.template run<Complex<Float64>>();
    if (dtype == DType::boolean) return action.template run<Bool>();
    if (dtype == DType::int8 || dtype == DType::uint8) return action.template run<int8_t>();
    if (dtype == DType::int16 || dtype == DType::uint16) return action.template run<int16_t>();
    if (dtype == DType::int32 || dtype == DType::uint32) return action.template run<int32_t>();
    action.template run<int64_t>();
}

// Marks the values that are not zero. It goes by their bits, less any signs, so that a subnormal is
// never taken for zero.
NPS_DEVICE void mark_non_zeros(const Workspace& space, const Bytes& values, DType dtype,
                               int32_t width, int32_t count) {
    const Ints bits = space.spare(0), word = space.spare(1), at = space.spare(2);
    const uint32_t signs = dtype >= DType::float16 ? 1 : 0;
    if (width == 1) {
        cast(view<half>(word), values, AscendC::RoundMode::CAST_NONE, count);
        cast(view<float>(bits), view<half>(word), AscendC::RoundMode::CAST_NONE, count);
    } else if (width == 2) {
        shift_left(view<uint16_t>(word), view<uint16_t>(values), static_cast<uint16_t>(signs),
                   count);
        cast(view<float>(bits), view<int16_t>(word), AscendC::RoundMode::CAST_NONE, count);
    } else if (width == 4) {
        shift_left(view<uint32_t>(bits), view<uint32_t>(values), signs, count);
    } else {
        fill(bits, 0, count);
        times_scalar(at, space.places, width / 4, count);
        for (int32_t k = 0; k < width / 4; ++k) {
            gather(word, view<int32_t>(values), at, count, 4 * k);
            if (k % 2 == 1 || dtype == DType::complex64) {
                shift_left(view<uint32_t>(word), view<uint32_t>(word), signs, count);
            }
            unite_bits(bits, word, count);
        }
    }
    space.mask.mark_equal(bits, 0, count);
    space.mask.invert(count);
}

// The reverse of split_planes, for `count` values. It leaves the last two spare tiles alone.
NPS_DEVICE void join_planes(const Workspace& space, const Floats& to, const Floats& planes,
                            int32_t plane, int32_t count) {
    const Ints at = space.spare(0), part = space.spare(1);
    const int32_t most = smaller(2 * count, space.room);
    shift_right(at, space.places, 3, most);
    shift_left(at, at, 2, most);
    bit_field(part, space.places, 2, 1, most);
    times_scalar(part, part, 4 * plane, most);
    plus(at, at, part, most);
    for (int32_t done = 0; done < 2 * count; done += space.room) {
        gather(to[done], planes, at, smaller(2 * count - done, space.room), 2 * done);
    }
}

}  // namespace nps::vec
