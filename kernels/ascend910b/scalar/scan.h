// Prefix sums in two launches. An item is one core's span of the counts.
#pragma once

#include "kernels/common/kernel.h"

namespace nps::scalar {

// Sums are unsigned, since the counts that a faulty kernel leaves can be anything.
template <class Count>
struct SumSpans {
    static constexpr const char* name = "scan_sums";

    NPS_DEVICE static Fault body(int64_t item, In<Count> counts, int64_t size, int64_t span,
                                 Out<uint64_t> sums) {
        uint64_t sum = 0;
        for (int64_t i = item * span; i < smaller(size, (item + 1) * span); ++i) {
            sum += load(counts, i);
        }
        store(sums, item, sum);
        return Fault::none;
    }
};

template <class Count, class Offset>
struct ScanSpans {
    static constexpr const char* name = "scan";

    NPS_DEVICE static Fault body(int64_t item, In<Count> counts, int64_t size, int64_t span,
                                 In<uint64_t> sums, Out<Offset> offsets, Out<uint64_t> total) {
        uint64_t sum = 0;
        for (int64_t before = 0; before < item; ++before) sum += load(sums, before);
        const int64_t end = smaller(size, (item + 1) * span);
        for (int64_t i = item * span; i < end; ++i) {
            store(offsets, i, static_cast<Offset>(sum));
            sum += load(counts, i);
        }
        if (end == size) {
            store(offsets, size, static_cast<Offset>(sum));
            store(total, 0, sum);
        }
        return Fault::none;
    }
};

}  // namespace nps::scalar
