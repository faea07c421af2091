#pragma once

#include <algorithm>
#include <cstdint>

#include "src/ascend/device.h"

namespace nps {

// Scalar code is done with a shorter line before a copy has started.
inline constexpr int64_t kShortestLine = 16;

// As many vector cores as this many elements repay.
inline int64_t cores_for(const Device& device, int64_t elements) {
    constexpr int64_t kLeastForOneCore = 2048;
    return std::clamp<int64_t>(elements / kLeastForOneCore, 1, device.vector_cores());
}

// A core for each tile, as far as they go.
inline int64_t cores_for_tiles(const Device& device, int64_t tiles) {
    return std::clamp<int64_t>(tiles, 1, device.vector_cores());
}

// Calls Kernel::body(core, cores, arguments...) once on each of that many cores.
template <class Kernel, class... Arguments>
void launch_on_cores(Device& device, int64_t cores, Arguments... arguments) {
    device.launch<Kernel>({cores, INT32_MAX}, cores, arguments...);
}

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
