#pragma once

#include <algorithm>
#include <cstdint>

#include "src/ascend/device.h"

namespace nps {

// Elements cut into at most one span for each core; there is always a first span.
struct Spans {
    Spans(const Device& device, int64_t size) {
        constexpr int64_t kShortest = 1024;
        length = std::max(divide_up(size, device.vector_cores()), kShortest);
        count = std::max<int64_t>(divide_up(size, length), 1);
    }

    Work work() const { return {count, count * length}; }

    int64_t length;
    int64_t count;
};

}  // namespace nps
