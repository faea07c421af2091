#include <algorithm>
#include <cmath>

#include "src/sim/failure.h"
#include "src/sim/tensor/api/arithmetic.h"
#include "src/sim/tensor/lanes.h"
#include "src/sim/tensor/pipes.h"

namespace nps::sim {
namespace {

using AscendC::RoundMode;

// Which round modes a conversion takes.
enum class Modes { none_only, any, not_none };

struct Conversion {
    Scalar from;
    Scalar to;
    Modes modes;
};

constexpr Conversion kConversions[] = {
    {Scalar::i8, Scalar::f16, Modes::none_only},   {Scalar::u8, Scalar::f16, Modes::none_only},
    {Scalar::i16, Scalar::f16, Modes::any},        {Scalar::i16, Scalar::f32, Modes::none_only},
    {Scalar::f16, Scalar::i8, Modes::any},         {Scalar::f16, Scalar::u8, Modes::any},
    {Scalar::f16, Scalar::i16, Modes::not_none},   {Scalar::f16, Scalar::i32, Modes::not_none},
    {Scalar::f16, Scalar::f32, Modes::none_only},  {Scalar::bf16, Scalar::i32, Modes::not_none},
    {Scalar::bf16, Scalar::f32, Modes::none_only}, {Scalar::i32, Scalar::i16, Modes::none_only},
    {Scalar::i32, Scalar::f32, Modes::any},        {Scalar::i32, Scalar::i64, Modes::none_only},
    {Scalar::f32, Scalar::i16, Modes::not_none},   {Scalar::f32, Scalar::f16, Modes::any},
    {Scalar::f32, Scalar::bf16, Modes::not_none},  {Scalar::f32, Scalar::i32, Modes::not_none},
    {Scalar::f32, Scalar::f32, Modes::not_none},   {Scalar::f32, Scalar::i64, Modes::not_none},
    {Scalar::i64, Scalar::i32, Modes::none_only},  {Scalar::i64, Scalar::f32, Modes::not_none},
};

void require_conversion(Scalar from, Scalar to, RoundMode mode) {
    for (const Conversion& conversion : kConversions) {
        if (conversion.from != from || conversion.to != to) continue;
        if (conversion.modes ==
            (mode == RoundMode::CAST_NONE ? Modes::not_none : Modes::none_only)) {
            fail("Cast from %s to %s does not take this round mode", name_of(from), name_of(to));
        }
        return;
    }
    fail("this chip lacks Cast from %s to %s", name_of(from), name_of(to));
}

float round_to_integer(float value, RoundMode mode) {
    if (mode == RoundMode::CAST_FLOOR) return std::floor(value);
    if (mode == RoundMode::CAST_CEIL) return std::ceil(value);
    if (mode == RoundMode::CAST_ROUND) return std::round(value);
    if (mode == RoundMode::CAST_TRUNC) return std::trunc(value);
    return std::nearbyint(value);
}

int64_t saturate(int64_t value, Scalar type) {
    if (type == Scalar::u8) return std::clamp<int64_t>(value, 0, UINT8_MAX);
    const int64_t most = INT64_MAX >> (64 - 8 * width_of(type));
    return std::clamp(value, -most - 1, most);
}

int64_t to_integer(float value) {
    if (std::isnan(value)) return 0;
    if (std::fabs(value) >= 0x1p63f) return value < 0 ? INT64_MIN : INT64_MAX;
    return static_cast<int64_t>(value);
}

}  // namespace

void cast(RoundMode mode, const Extent& extent, const Lanes& to, const Lanes& from) {
    const Scalar source_type = from.tensor.type, type = to.tensor.type;
    issue("Cast", PIPE_V);
    require_conversion(source_type, type, mode);
    const bool to_whole_number = is_float(source_type) && (!is_float(type) || type == source_type);
    require_modelled(to_whole_number || mode <= RoundMode::CAST_RINT,
                     "directed rounding to a float");

    const int64_t lanes = std::min(lanes_for(source_type), lanes_for(type));
    const Operand target("destination", to, extent, lanes), source("source", from, extent, lanes);
    time_repeats(extent, lanes, &target, {&source});
    for_each_repeat(extent, lanes, [&](Repeat repeat) {
        float reals[kMostLanes];
        int64_t integers[kMostLanes];
        target.require_same_or_apart(repeat, source);
        is_float(source_type) ? source.load(repeat, reals) : source.load(repeat, integers);
        for (int64_t i = 0; i < repeat.active; ++i) {
            if (to_whole_number) reals[i] = round_to_integer(reals[i], mode);
            if (!is_float(type)) {
                integers[i] = saturate(to_whole_number ? to_integer(reals[i]) : integers[i], type);
            } else if (!is_float(source_type)) {
                reals[i] = static_cast<float>(integers[i]);
            }
        }
        is_float(type) ? target.store(repeat, reals) : target.store(repeat, integers);
    });
}

}  // namespace nps::sim
