#include "src/primitives/structure/steps.h"

namespace nps {

Array scan_counts(Device& device, const Array& counts, DType dtype) {
    Array offsets = device.allocate(counts.size + 1, dtype);
    target::scan(device, counts, offsets);
    return offsets;
}

Offsets size_output(Device& device, const Array& counts, DType dtype) {
    Array offsets = device.allocate(counts.size + 1, dtype);
    const int64_t total = device.read(target::scan(device, counts, offsets), 0);
    if (index_dtype_for(dtype, total) == dtype) return {offsets, total};
    return {scan_counts(device, counts, DType::int64), total};
}

}  // namespace nps
