#include "kernels/ascend910b/vector/structure/indptr.h"
#include "src/ascend910b/structure.h"

namespace nps {

vec::IndptrChecker::IndptrChecker(Device& device)
    : device_(device), flag_(device.allocate(1, DType::int32)) {
    device.zero(flag_);
}

Array vec::IndptrChecker::checked(const Array& indptr, int64_t entries, int64_t base) {
    const int64_t rows = indptr.size - 1;
    const Spans spans(device_, rows);
    Array copy = device_.allocate(indptr.size, DType::int32);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device_.launch<CheckIndptr<Index>>(spans.work(), spans.length, rows, indptr.in<Index>(),
                                           base, entries, copy.out<int32_t>(),
                                           flag_.out<int32_t>());
    });
    return copy;
}

void vec::expand_checked(Device& device, const int32_t* is_broken, const Array& indptr, Array out) {
    const int64_t steps = indptr.size + out.size;
    const Spans spans(device, steps);
    device.launch<ExpandRows>(spans.work(), spans.length, steps, is_broken, indptr.in<int32_t>(),
                              indptr.size - 1, out.out<int32_t>());
}

Array target::expand_rows(Device& device, const Array& indptr, int64_t entries) {
    if (!vec::fits_tiles(indptr.size, entries))
        return generic::expand_rows(device, indptr, entries);
    Array out = device.allocate(entries, DType::int32);
    vec::IndptrChecker checker(device);
    vec::expand_checked(device, checker.is_broken(), checker.checked(indptr, entries), out);
    return vec::converted(device, out, indptr.dtype);
}

}  // namespace nps
