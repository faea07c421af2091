#include "kernels/common/structure/merge.h"
#include "src/primitives/structure/launch.h"

namespace nps {

CompressedArrays generic::merge(Device& device, Combine operation, const MergeOperands& in) {
    const Work work = tiles_for(in.steps());
    Result out(device, in.rows, 0, in.a_indptr.dtype, in.a_data.dtype);
    const auto walk = [&](bool counting, Array tally) {
        with_index_and_ring(out.indptr.dtype, out.data.dtype, [&](auto index, auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            device.launch<MergeValues<Index, T>>(
                work, work.items, operation, in.rows, in.a_indptr.in<Index>(),
                in.a_indices.in<Index>(), in.a_data.in<T>(), in.a_data.size,
                in.b_indptr.in<Index>(), in.b_indices.in<Index>(), in.b_data.in<T>(),
                in.b_data.size, counting, tally.out<int64_t>(), out.data.size,
                out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<T>());
        });
    };
    const Array counts = device.allocate(work.items, DType::int64);
    walk(true, counts);
    const Offsets rooms = size_output(device, counts, DType::int64);
    out.indices = device.allocate(rooms.total, out.indices.dtype);
    out.data = device.allocate(rooms.total, out.data.dtype);
    walk(false, rooms.indptr);
    return std::move(out).arrays();
}
NPS_GENERIC(merge);

}  // namespace nps
