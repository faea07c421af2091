#pragma once

#include "src/ascend/device.h"

namespace nps {

// The two have one size and dtype.
void copy_into(Device& device, Array to, const Array& from);

Array copy_of(Device& device, const Array& array);

// `source`, or a copy of it if it shares memory with `written`.
inline Array apart_from(Device& device, const Array& source, const Array& written) {
    const auto from = reinterpret_cast<uintptr_t>(source.data);
    const auto to = reinterpret_cast<uintptr_t>(written.data);
    const bool overlaps = from < to + written.bytes() && to < from + source.bytes();
    return overlaps ? copy_of(device, source) : source;
}

}  // namespace nps
