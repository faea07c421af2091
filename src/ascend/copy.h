#pragma once

#include "src/ascend/device.h"
#include "src/backend/array.h"

namespace nps {

inline Array copy_of(Device& device, const Array& array) {
    Array copy = device.allocate(array.size, array.dtype);
    device.stream().copy(copy.data, array.data, array.bytes());
    return copy;
}

}  // namespace nps
