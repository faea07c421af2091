#include "kernels/ascend910b/vector/structure/merge.h"
#include "src/ascend910b/structure.h"

namespace nps {
namespace {

// With no operation it aligns. Returns nothing if the operands need the generic kernels.
std::optional<AlignedArrays> unite(Device& device, std::optional<Combine> operation,
                                   const MergeOperands& in) {
    const int64_t entries = in.a_data.size + in.b_data.size;
    const DType dtype = in.a_data.dtype, index = in.a_indptr.dtype;
    if (!vec::fits_tiles(in.rows, entries) || !vec::has_kernels(dtype)) return std::nullopt;
    const Spans spans(device, in.steps() + 1);
    vec::IndptrChecker checker(device);
    const Array a_indptr = checker.checked(in.a_indptr, in.a_data.size);
    const Array b_indptr = checker.checked(in.b_indptr, in.b_data.size);
    const Array a_indices = vec::converted(device, in.a_indices, DType::int32);
    const Array b_indices = vec::converted(device, in.b_indices, DType::int32);
    vec::PackedParts out(device, spans.count, in.rows, entries, DType::int32, dtype, !operation);
    device.launch<vec::MergeTiled>(
        spans.work(), spans.length, checker.is_broken(), in.rows, a_indptr.in<int32_t>(),
        a_indices.in<int32_t>(), in.a_data.in<uint8_t>(), b_indptr.in<int32_t>(),
        b_indices.in<int32_t>(), in.b_data.in<uint8_t>(), operation.value_or(Combine::add), dtype,
        width_of(dtype), out.indptr.out<int32_t>(), out.indices.out<int32_t>(),
        out.data.out<uint8_t>(), out.second.out<uint8_t>(), out.tallies.out<int64_t>());
    if (!out.join(device)) return std::nullopt;
    return AlignedArrays{vec::converted(device, out.indptr, index),
                         vec::converted(device, out.indices, index), out.data, out.second};
}

}  // namespace

CompressedArrays target::merge(Device& device, Combine operation, const MergeOperands& in) {
    const auto out = unite(device, operation, in);
    if (!out) return generic::merge(device, operation, in);
    return {std::get<0>(*out), std::get<1>(*out), std::get<2>(*out)};
}

AlignedArrays target::align(Device& device, const MergeOperands& in) {
    const auto out = unite(device, std::nullopt, in);
    return out ? *out : generic::align(device, in);
}

}  // namespace nps
