#include "kernels/ascend910b/vector/structure/keep.h"
#include "kernels/ascend910b/vector/structure/sum_runs.h"
#include "src/ascend910b/structure.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace {

bool suits_tiles(const Array& indptr, const Array& data) {
    return vec::fits_tiles(indptr.size, data.size) && vec::has_kernels(data.dtype);
}

template <class Kernel, class... More>
CompressedArrays filter(Device& device, const Array& indptr, const Array& indices,
                        const Array& data, std::optional<int64_t> known, More... more) {
    const int64_t rows = indptr.size - 1, steps = indptr.size + data.size;
    const Spans spans(device, steps);
    vec::IndptrChecker checker(device);
    const Array checked = checker.checked(indptr, data.size);
    vec::PackedParts out(device, spans.count, rows, data.size, indices.dtype, data.dtype);
    device.launch<Kernel>(spans.work(), spans.length, steps, checker.is_broken(),
                          checked.in<int32_t>(), rows, width_of(indices.dtype),
                          indices.in<uint8_t>(), data.dtype, width_of(data.dtype),
                          data.in<uint8_t>(), out.indptr.out<int32_t>(), out.indices.out<uint8_t>(),
                          out.data.out<uint8_t>(), out.tallies.out<int64_t>(), more...);
    // These kernels give up only on a broken indptr. Another thread's wait may have taken the
    // fault.
    if (!out.join(device, known)) raise_if(Fault::bad_indptr);
    return {vec::converted(device, out.indptr, indptr.dtype), out.indices, out.data};
}

}  // namespace

CompressedArrays target::keep_entries(Device& device, const Array& indptr, const Array& indices,
                                      const Array& data, const std::optional<Array>& mask,
                                      std::optional<int64_t> known) {
    if (!suits_tiles(indptr, data)) {
        return generic::keep_entries(device, indptr, indices, data, mask, known);
    }
    return filter<vec::KeepMarked>(device, indptr, indices, data, known,
                                   mask ? mask->in<uint8_t>() : nullptr);
}

std::optional<CompressedArrays> target::prune_rows(Device& device, const Operand& matrix,
                                                   const Largest& wanted, Array& has_cut) {
    if (!suits_tiles(matrix.indptr, matrix.data)) return std::nullopt;
    return filter<vec::KeepLargest>(device, matrix.indptr, matrix.indices, matrix.data,
                                    std::nullopt, std::min(wanted.count, matrix.data.size),
                                    threshold_bits(wanted), has_cut.out<int32_t>());
}

CompressedArrays target::sum_duplicates(Device& device, const Array& indptr, const Array& indices,
                                        const Array& data) {
    if (!suits_tiles(indptr, data)) return generic::sum_duplicates(device, indptr, indices, data);
    return filter<vec::SumDuplicates>(device, indptr, indices, data, std::nullopt);
}

}  // namespace nps
