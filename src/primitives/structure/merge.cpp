#include "kernels/common/structure/merge.h"

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

MergeOperands check_operands(Device& device, const Array& a_indptr, const Array& a_indices,
                             const Array& a_data, const Array& b_indptr, const Array& b_indices,
                             const Array& b_data) {
    const int64_t rows = check_compressed(a_indptr, a_indices, a_data);
    require(check_compressed(b_indptr, b_indices, b_data) == rows,
            "the matrices must have the same number of rows");
    require(a_data.dtype == b_data.dtype, "the matrices must have the same dtype");
    const DType dtype =
        index_dtype_for(wider_index(a_indptr.dtype, b_indptr.dtype), a_data.size + b_data.size);
    const auto widened = [&](const Array& array) { return as_index(device, array, dtype); };
    return {rows,   widened(a_indptr), widened(a_indices),
            a_data, widened(b_indptr), widened(b_indices),
            b_data};
}

Combine parse_operation(const std::string& name) {
    if (name == "add") return Combine::add;
    if (name == "subtract") return Combine::subtract;
    require(name == "multiply", "the operation must be add, subtract or multiply");
    return Combine::multiply;
}

CompressedArrays merge(Device& device, const std::string& operation, const Array& a_indptr,
                       const Array& a_indices, const Array& a_data, const Array& b_indptr,
                       const Array& b_indices, const Array& b_data) {
    return target::merge(
        device, parse_operation(operation),
        check_operands(device, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data));
}

AlignedArrays align(Device& device, const Array& a_indptr, const Array& a_indices,
                    const Array& a_data, const Array& b_indptr, const Array& b_indices,
                    const Array& b_data) {
    return target::align(
        device, check_operands(device, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data));
}

}  // namespace

AlignedArrays generic::align(Device& device, const MergeOperands& in) {
    const Work work = tiles_for(in.steps());
    Array counts = device.allocate(work.items, DType::int64);
    with_index(in.a_indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<CountUnion<Index>>(work, work.items, in.rows, in.a_indptr.in<Index>(),
                                         in.a_indices.in<Index>(), in.a_data.size,
                                         in.b_indptr.in<Index>(), in.b_indices.in<Index>(),
                                         in.b_data.size, counts.out<int64_t>());
    });
    const Offsets rooms = size_output(device, counts, DType::int64);
    Result out(device, in.rows, rooms.total, in.a_indptr.dtype, in.a_data.dtype);
    Array second = device.allocate(rooms.total, in.b_data.dtype);
    with_index_and_word(in.a_indptr.dtype, in.a_data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        device.launch<AlignValues<Index, Word>>(
            work, work.items, in.rows, in.a_indptr.in<Index>(), in.a_indices.in<Index>(),
            in.a_data.in<Word>(), in.a_data.size, in.b_indptr.in<Index>(), in.b_indices.in<Index>(),
            in.b_data.in<Word>(), in.b_data.size, rooms.indptr.in<int64_t>(), rooms.total,
            out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<Word>(),
            second.out<Word>());
    });
    return {out.indptr, out.indices, out.data, second};
}
NPS_GENERIC(align);

NPS_PRIMITIVE(align);
NPS_PRIMITIVE(merge);

}  // namespace nps
