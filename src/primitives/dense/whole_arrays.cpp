// Zeroing and copying within a card, by our own kernels. On the 910B the runtime's fill allocates
// host memory and crosses the bus, and its copy refuses a slice that is not aligned.
#include "src/primitives/dense/whole_arrays.h"

#include "src/primitives/dense/steps.h"

namespace nps {
namespace {

dense::Grid grid_of(const Array& array) { return dense::Grid({1, 1, array.size}); }

dense::Strided whole(const Array& array) { return {array, {0, 0, 0, 1}, grid_of(array)}; }

}  // namespace

void Device::zero(Array& array) {
    if (array.size == 0) return;
    dense::target::fill(*this, grid_of(array), array.dtype, whole(array), 0, 0);
}

void copy_into(Device& device, Array to, const Array& from) {
    dense::target::copy(device, grid_of(from), from.dtype, whole(to), whole(from));
}

Array copy_of(Device& device, const Array& array) {
    Array copy = device.allocate(array.size, array.dtype);
    copy_into(device, copy, array);
    return copy;
}

}  // namespace nps
