// Prefix sums in two launches. An item is one core's span of the counts.
//
// The vector unit has no 64-bit sums, so scalar code takes over in UB where 32 bits are too few.
// It sums without sign, since the counts that a faulty kernel leaves can be anything.
#pragma once

#include "kernels/ascend910b/vector/prefix_sums.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec {

template <class Count>
class CountTiles : public InputTiles<Count> {
  public:
    __aicore__ CountTiles(UnifiedBuffer& ub, In<Count> counts, Segment range)
        : InputTiles<Count>(ub, counts, range),
          mask_(ub, kTile),
          narrow_(ub.take<int32_t>(kTile)) {}

    // Copies the tile to `to` if no sum of its counts can leave int32.
    NPS_DEVICE bool copy_if_small(const Ints& to) const {
        const int32_t size = this->size();
        const Ints counts = narrowed(this->tile(), narrow_, size);
        return mask_.count_between(counts, 0, INT32_MAX / kTile, to, size) == size;
    }

  private:
    Mask mask_;
    Ints narrow_;
};

template <class T>
NPS_DEVICE uint64_t scalar_sum(const Tile<T>& values, int32_t count) {
    uint64_t sum = 0;
    order<Event::V_S>();
    for (int32_t i = 0; i < count; ++i) sum += values.GetValue(i);
    AscendC::PipeBarrier<PIPE_ALL>();
    return sum;
}

template <class Count>
struct SumSpans {
    static constexpr const char* name = "scan_sums";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<Count> counts,
                                 Out<uint64_t> sums) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        CountTiles<Count> input(ub, counts, span_of(item, span, size));
        const Ints partial = ub.take<int32_t>(kTile);
        uint64_t sum = 0;
        while (input.advance()) {
            sum += input.copy_if_small(partial) ? fold(partial, input.size())
                                                : scalar_sum(input.tile(), input.size());
        }
        store(sums, item, sum);
        return Fault::none;
    }

    NPS_DEVICE static uint64_t fold(const Ints& values, int32_t count) {
        while (count > kBlock) {
            const int32_t kept = round_up((count + 1) / 2, kBlock);
            plus(values, values, values[kept], count - kept);
            count = kept;
        }
        return scalar_sum(values, count);
    }
};

template <class Count, class Offset>
struct ScanSpans {
    static constexpr const char* name = "scan";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<Count> counts,
                                 In<uint64_t> sums, Out<Offset> offsets, Out<uint64_t> total) {
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        CountTiles<Count> input(ub, counts, own);
        OutputTiles<Offset> output(ub, offsets + own.begin + 1);
        const PrefixSums prefix(ub, kTile);
        const Ints places = take_places(ub, kTile), scratch = ub.take<int32_t>(kTile);
        if (item == 0) {
            order<Event::V_MTE3>();
            copy_out<Offset>(offsets, view<Offset>(prefix.zeros()), 1);
        }
        uint64_t sum = 0;
        for (int64_t before = 0; before < item; ++before) sum += load(sums, before);

        while (input.advance()) {
            const int32_t count = input.size();
            uint64_t after = UINT64_MAX;
            if (sum <= INT32_MAX && input.copy_if_small(prefix.values())) {
                prefix.accumulate(places, scratch, count);
                order<Event::V_S>();
                after = sum + prefix.values().GetValue(count - 1);
                order<Event::S_V>();
            }
            if (after <= INT32_MAX) {
                shift_up(output.tile(), prefix.values(), static_cast<int32_t>(sum), count);
                sum = after;
            } else {
                sum = scan_by_scalar(output.tile(), input.tile(), sum, count);
            }
            output.send(count);
        }
        if (own.end == size) store(total, 0, sum);
        return Fault::none;
    }

    NPS_DEVICE static void shift_up(const Tile<Offset>& to, const Ints& sums, int32_t before,
                                    int32_t count) {
        if constexpr (sizeof(Offset) == 4) {
            plus_scalar(to, sums, before, count);
        } else {
            plus_scalar(sums, sums, before, count);
            cast(to, sums, AscendC::RoundMode::CAST_NONE, count);
        }
    }

    NPS_DEVICE static uint64_t scan_by_scalar(const Tile<Offset>& to, const Tile<Count>& counts,
                                              uint64_t sum, int32_t count) {
        order<Event::V_S>();
        for (int32_t i = 0; i < count; ++i) {
            sum += counts.GetValue(i);
            to.SetValue(i, static_cast<Offset>(sum));
        }
        AscendC::PipeBarrier<PIPE_ALL>();
        return sum;
    }
};

}  // namespace nps::vec
