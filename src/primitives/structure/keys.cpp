#include "src/primitives/structure/keys.h"

#include "kernels/common/structure/keys.h"
#include "src/primitives/structure/launch.h"

namespace nps {

NumberedKeys number_keys(Device& device, const Array& keys, int64_t limit, Fault fault,
                         DType dtype) {
    NumberedKeys out{device.allocate(keys.size, dtype), device.allocate(keys.size, dtype)};
    with_index(keys.dtype, [&](auto key) {
        with_index(dtype, [&](auto index) {
            using Key = NPS_TYPE(key);
            using Index = NPS_TYPE(index);
            device.launch<NumberKeys<Key, Index>>(keys.size, keys.in<Key>(), limit, fault,
                                                  out.keys.out<Index>(), out.order.out<Index>());
        });
    });
    return out;
}

void sort_by_key(Device& device, NumberedKeys& numbered) {
    Array indptr = device.allocate(2, numbered.keys.dtype);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<SpanAll<Index>>(2, numbered.keys.size, indptr.out<Index>());
    });
    target::sort_segments(device, indptr, numbered.keys, numbered.order, 0);
}

}  // namespace nps
