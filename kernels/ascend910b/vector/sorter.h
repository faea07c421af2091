// A stable sort of 30-bit integers on the sort instructions, which put floats in falling order.
//
// An integer converted to float is exact only up to 2^24. Instead, integer k is the float whose
// bits are kFirstKey + k. Those are the consecutive floats from -FLT_MIN down to -4: all different,
// none subnormal, and falling as k rises.
#pragma once

#include "kernels/ascend910b/vector/steps.h"

namespace nps::vec {

inline constexpr int32_t kKeyBits = 30;
inline constexpr int32_t kFirstKey = INT32_MIN + (1 << 23);
inline constexpr int32_t kPadKey = kFirstKey + (1 << kKeyBits);

NPS_DEVICE int32_t bits_for(int64_t largest) {
    int32_t bits = 0;
    while (largest >> bits != 0) ++bits;
    return bits;
}

// By scalar code, since a vector instruction cannot start inside a block.
NPS_DEVICE void pad_keys(const Ints& keys, int32_t begin, int32_t end) {
    if (begin == end) return;
    order<Event::V_S>();
    for (int32_t i = begin; i < end; ++i) keys.SetValue(i, kPadKey);
    order<Event::S_V>();
}

class Sorter {
  public:
    static constexpr int32_t kGroup = 32;

    // `room` is a multiple of kLanes below 8192.
    __aicore__ Sorter(UnifiedBuffer& ub, int32_t room)
        : records_(ub.take<float>(4 * room)), room_(room) {}

    // Four adjacent tiles of `room` elements, which are free between sorts.
    NPS_DEVICE Ints spare(int32_t which) const { return view<int32_t>(records_[which * room_]); }

    // Sorts `keys` in place, and leaves their `payloads` in `sorted_payloads`, which may be the
    // same.
    NPS_DEVICE void sort(const Ints& keys, const Ints& payloads, const Ints& sorted_payloads,
                         int32_t count) const {
        const int32_t padded = round_up(count, kGroup);
        pad_keys(keys, count, padded);
        make_records(records_, keys, payloads, padded);
        int32_t from = 0;
        for (int32_t run = kGroup; run < padded; run *= 4, from = 2 * room_ - from) {
            merge_level(records_[2 * room_ - from], records_[from], run, padded);
        }
        split(keys, sorted_payloads, records_[from], padded);
    }

    // Pairs keys with payloads, and sorts each group of them.
    NPS_DEVICE static void make_records(const Floats& to, const Ints& keys, const Ints& payloads,
                                        int32_t padded) {
        AscendC::Sort32(to, view<float>(keys), view<uint32_t>(payloads), padded / kGroup);
        AscendC::PipeBarrier<PIPE_V>();
    }

  private:
    NPS_DEVICE static void split(const Ints& keys, const Ints& payloads, const Floats& records,
                                 int32_t padded) {
        AscendC::Extract(view<float>(keys), view<uint32_t>(payloads), records, padded / kGroup);
        AscendC::PipeBarrier<PIPE_V>();
    }

    // Merges sorted runs of `run` records in fours. A record is two floats.
    NPS_DEVICE static void merge_level(const Floats& to, const Floats& from, int32_t run,
                                       int32_t count) {
        const auto whole = static_cast<uint16_t>(run);
        uint16_t lengths[4] = {whole, whole, whole, whole};
        const int32_t fours = count / (4 * run), rest = count % (4 * run), at = 2 * (count - rest);
        if (fours > 0) merge_runs(to, from, run, lengths, 4, fours);
        if (rest > run) {
            const int32_t runs = (rest + run - 1) / run;
            for (int32_t i = runs - 1; i < 4; ++i) {
                lengths[i] = static_cast<uint16_t>(larger(rest - i * run, 0));
            }
            merge_runs(to[at], from[at], run, lengths, runs, 1);
        } else if (rest > 0) {
            copy(view<int32_t>(to[at]), view<int32_t>(from[at]), 2 * rest);
        }
    }

    NPS_DEVICE static void merge_runs(const Floats& to, const Floats& from, int32_t pitch,
                                      const uint16_t lengths[4], int32_t runs, int32_t repeats) {
        const AscendC::MrgSortSrcList<float> sources(
            from, from[2 * pitch], from[runs > 2 ? 4 * pitch : 0], from[runs > 3 ? 6 * pitch : 0]);
        const AscendC::MrgSort4Info info(lengths, false, static_cast<uint16_t>((1 << runs) - 1),
                                         static_cast<uint16_t>(repeats));
        AscendC::MrgSort(to, sources, info);
        AscendC::PipeBarrier<PIPE_V>();
    }

    Floats records_;
    int32_t room_;
};

}  // namespace nps::vec
