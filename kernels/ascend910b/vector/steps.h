// Vector instructions on the first `count` elements, each followed by the barrier that the next one
// needs to see its result. Counts are positive.
#pragma once

#include "kernels/ascend910b/vector/unit.h"

namespace nps::vec {

#define NPS_STEP(name, Instruction)                       \
    template <class... Arguments>                         \
    NPS_DEVICE void name(const Arguments&... arguments) { \
        AscendC::Instruction(arguments...);               \
        AscendC::PipeBarrier<PIPE_V>();                   \
    }

NPS_STEP(plus, Add)
NPS_STEP(minus, Sub)
NPS_STEP(times, Mul)
NPS_STEP(greatest, Max)
NPS_STEP(least, Min)
NPS_STEP(either, Or)
NPS_STEP(plus_scalar, Adds)
NPS_STEP(times_scalar, Muls)
NPS_STEP(at_least, Maxs)
NPS_STEP(at_most, Mins)
NPS_STEP(shift_left, ShiftLeft)
NPS_STEP(shift_right, ShiftRight)
NPS_STEP(fill, Duplicate)
NPS_STEP(cast, Cast)
#undef NPS_STEP

NPS_DEVICE void copy(const Ints& to, const Ints& from, int32_t count) {
    plus_scalar(to, from, 0, count);
}

// to |= from. The chip has Or only for 16-bit integers.
NPS_DEVICE void unite_bits(const Ints& to, const Ints& from, int32_t count) {
    AscendC::Or(view<uint16_t>(to), view<uint16_t>(to), view<uint16_t>(from), 2 * count);
    AscendC::PipeBarrier<PIPE_V>();
}

// Keeps `width` bits from bit `first` on, moved to the bottom.
NPS_DEVICE void bit_field(const Ints& to, const Ints& from, uint32_t first, uint32_t width,
                          int32_t count) {
    shift_left(view<uint32_t>(to), view<uint32_t>(from), 32 - first - width, count);
    shift_right(view<uint32_t>(to), view<uint32_t>(to), 32 - width, count);
}

// 0, 4, 8 and so on: where each element of a tile is, as `gather` counts.
NPS_DEVICE Ints take_places(UnifiedBuffer& ub, int32_t count) {
    const Ints places = ub.take<int32_t>(count);
    AscendC::CreateVecIndex(places, 0, count);
    AscendC::PipeBarrier<PIPE_V>();
    shift_left(places, places, 2, count);
    return places;
}

// to[i] is the element at byte `base + places[i]` of `from`.
template <class T>
NPS_DEVICE void gather(const Tile<T>& to, const Tile<T>& from, const Ints& places, int32_t count,
                       uint32_t base = 0) {
    AscendC::Gather(to, from, view<uint32_t>(places), base, count);
    AscendC::PipeBarrier<PIPE_V>();
}

// A bit for each element. Comparisons run to the end of a repeat, which their tiles must reach.
class Mask {
  public:
    __aicore__ Mask(UnifiedBuffer& ub, int32_t count)
        : bits_(ub.take<uint8_t>(round_up(count, kLanes) / 8)) {}

    NPS_DEVICE void mark_equal(const Ints& a, const Ints& b, int32_t count) const {
        AscendC::Compare(bits_, a, b, AscendC::CMPMODE::EQ, round_up(count, kLanes));
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE void mark_equal(const Ints& a, int32_t b, int32_t count) const {
        AscendC::CompareScalar(bits_, a, b, AscendC::CMPMODE::EQ, round_up(count, kLanes));
        AscendC::PipeBarrier<PIPE_V>();
    }

    // The chip compares integers for equality only. Leaves the values clamped in `clamped`.
    NPS_DEVICE void mark_between(const Ints& values, int32_t least, int32_t most,
                                 const Ints& clamped, int32_t count) const {
        at_least(clamped, values, least, count);
        at_most(clamped, clamped, most, count);
        mark_equal(clamped, values, count);
    }

    NPS_DEVICE void invert(int32_t count) const {
        AscendC::Not(words(), words(), round_up(count, 16) / 16);
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE void zero_unmarked(const Floats& values, int32_t count) const {
        AscendC::Select(values, bits_, values, 0.0f, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE,
                        count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    template <class T>
    NPS_DEVICE void take_marked(const Tile<T>& to, const Tile<T>& from, int32_t count) const {
        AscendC::Select(to, bits_, from, to, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE void choose(const Ints& to, const Ints& marked, const Ints& unmarked,
                           int32_t count) const {
        AscendC::Select(view<float>(to), bits_, view<float>(marked), view<float>(unmarked),
                        AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    // Copies the marked elements together and returns their number, for which scalar code waits.
    template <class T>
    NPS_DEVICE int32_t compress(const Tile<T>& to, const Tile<T>& from, int32_t count) const {
        uint64_t kept = 0;
        AscendC::GatherMask(view<uint32_t>(to), view<uint32_t>(from), view<uint32_t>(bits_), true,
                            static_cast<uint32_t>(count), {1, 1, 0, 0}, kept);
        AscendC::PipeBarrier<PIPE_V>();
        order<Event::V_S>();
        return static_cast<int32_t>(kept);
    }

    // How many `values` are from `least` to `most`.
    NPS_DEVICE int32_t count_between(const Ints& values, int32_t least, int32_t most,
                                     const Ints& scratch, int32_t count) const {
        mark_between(values, least, most, scratch, count);
        return compress(scratch, values, count);
    }

  private:
    NPS_DEVICE Tile<uint16_t> words() const { return view<uint16_t>(bits_); }

    Tile<uint8_t> bits_;
};

// Indices as int32. Wider ones saturate, so what was out of range stays so.
template <class Index>
NPS_DEVICE Ints narrowed(const Tile<Index>& indices, const Ints& scratch, int32_t count) {
    if constexpr (sizeof(Index) == 4) {
        return indices;
    } else {
        cast(scratch, indices, AscendC::RoundMode::CAST_NONE, count);
        return scratch;
    }
}

}  // namespace nps::vec
