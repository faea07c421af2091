#pragma once

#include <algorithm>
#include <cstdint>

#include "src/ascend/device.h"

namespace nps {

// As many vector cores as this many elements repay.
inline int64_t cores_for(const Device& device, int64_t elements) {
    constexpr int64_t kLeastForOneCore = 2048;
    return std::clamp<int64_t>(elements / kLeastForOneCore, 1, device.vector_cores());
}

// Calls Kernel::body(core, cores, arguments...) once on each of that many cores.
template <class Kernel, class... Arguments>
void launch_on_cores(Device& device, int64_t cores, Arguments... arguments) {
    device.launch<Kernel>({cores, INT32_MAX}, cores, arguments...);
}

}  // namespace nps
