#include "kernels/common/products/plan.h"
#include "src/primitives/dense/steps.h"
#include "src/primitives/products/steps.h"

namespace nps {

void require_room_for_product(Device& device, const Operand& a, const Operand& b,
                              int64_t entry_bytes) {
    Array numbers = device.allocate(b.indptr.size, b.indptr.dtype);
    dense::target::iota(device, 0, 1, numbers);
    const Operand identity{numbers, numbers.slice(0, b.rows()), {}, b.rows()};
    const Array distinct =
        as_index(device, std::get<0>(target::spgemm_pattern(device, identity, b)), DType::int64);
    Array counts = device.allocate(a.rows(), DType::int64);
    with_index(a.indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<LeastEntries<Index>>(a.rows(), a.indptr.in<Index>(), a.indices.in<Index>(),
                                           a.indices.size, distinct.in<int64_t>(), b.rows(),
                                           counts.out<int64_t>());
    });
    const int64_t least = size_output(device, counts, DType::int64).total;
    if (least > device.memory_bytes() / entry_bytes) {
        throw out_of_memory(checked_product(least, entry_bytes), device.description());
    }
}

}  // namespace nps
