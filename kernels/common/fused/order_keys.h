// Integer keys that rise as real values fall, so that one selection serves every dtype of a width.
#pragma once

#include "kernels/common/dtype.h"
#include "kernels/common/values/values.h"

namespace nps {

enum class Encoding : int32_t { truth, natural, integer, half, bfloat, single, wide };

constexpr Encoding encoding_of(DType dtype) {
    if (dtype == DType::boolean) return Encoding::truth;
    if (dtype <= DType::int64) return Encoding::integer;
    if (dtype <= DType::uint64) return Encoding::natural;
    if (dtype == DType::float16) return Encoding::half;
    if (dtype == DType::bfloat16) return Encoding::bfloat;
    return dtype == DType::float32 ? Encoding::single : Encoding::wide;
}

// In place of the bits of a float32 or float64 threshold, which is never NaN.
inline constexpr uint64_t kNoThreshold = ~uint64_t{0};

template <class Word>
using KeyOf = std::conditional_t<sizeof(Word) == 8, int64_t, int32_t>;

template <class Word>
struct OrderKeys {
    using Key = KeyOf<Word>;
    using Signed = std::make_signed_t<Word>;
    static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);

    // With a threshold, NaN stands level with it. Without one, NaN comes first.
    NPS_DEVICE OrderKeys(Encoding encoding, bool has_threshold, uint64_t threshold)
        : encoding_(encoding), has_threshold_(has_threshold), of_nan_(~Key{sign - 1}) {
        if (has_threshold) of_nan_ = of(static_cast<Word>(threshold));
    }

    NPS_DEVICE Key of(Word bits) const {
        if (encoding_ == Encoding::truth) return ~Key{bits != 0};
        if (encoding_ == Encoding::integer) return ~Key{static_cast<Signed>(bits)};
        if (encoding_ == Encoding::natural) return ~Key{static_cast<Signed>(bits ^ sign)};
        const Key magnitude = bits & (sign - 1), negative = -Key{(bits & sign) != 0};
        return magnitude > infinity() ? of_nan_ : ~((magnitude ^ negative) - negative);
    }

    NPS_DEVICE bool is_above_threshold(Key key) const { return !has_threshold_ | (key < of_nan_); }

  private:
    NPS_DEVICE Key infinity() const {
        if constexpr (sizeof(Word) == 8) return 0x7ff0000000000000;
        if constexpr (sizeof(Word) == 4) return 0x7f800000;
        return encoding_ == Encoding::half ? 0x7c00 : 0x7f80;
    }

    Encoding encoding_;
    bool has_threshold_;
    Key of_nan_;
};

}  // namespace nps
