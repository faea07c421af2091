// Conversions and ranges of integers. An item is one core's span of the elements, a tile at a time.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/ascend910b/vector/streams.h"
#include "kernels/common/values/values.h"

namespace nps::vec {

// 16-bit floats to and from float32, int32 to float32, and indices to the other width, saturating.
template <class To, class From>
struct Convert {
    static constexpr const char* name = "convert";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<From> from,
                                 Out<To> to) {
        using Source = typename Native<From>::Type;
        using Result = typename Native<To>::Type;
        constexpr auto rounding =
            is_float16<To> ? AscendC::RoundMode::CAST_RINT : AscendC::RoundMode::CAST_NONE;
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        InputTiles<Source> input(ub, reinterpret_cast<In<Source>>(from), own);
        OutputTiles<Result> output(ub, reinterpret_cast<Out<Result>>(to) + own.begin);
        while (input.advance()) {
            cast(output.tile(), input.tile(), rounding, input.size());
            output.send(input.size());
        }
        return Fault::none;
    }
};

// out[i] = start + i, which does not overflow.
struct CountUp {
    static constexpr const char* name = "iota";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, int64_t start,
                                 Out<int32_t> out) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Ints numbers = take_places(ub, kTile);
        shift_right(numbers, numbers, 2, kTile);
        OutputTiles<int32_t> output(ub, out + own.begin);
        for (int64_t first = own.begin; first < own.end; first += kTile) {
            const int32_t count = length_of({first, smaller(first + kTile, own.end)});
            plus_scalar(output.tile(), numbers, static_cast<int32_t>(start + first), count);
            output.send(count);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
