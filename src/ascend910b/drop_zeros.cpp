#include "kernels/ascend910b/vector/drop_zeros.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps {

CompressedArrays target::drop_zeros(Device& device, const Array& indptr, const Array& indices,
                                    const Array& data, int64_t zeros) {
    if (indices.dtype != DType::int32 || data.dtype != DType::float32 || data.size == 0) {
        return generic::drop_zeros(device, indptr, indices, data, zeros);
    }
    const Spans spans(device, data.size);
    const int64_t rows = indptr.size - 1;
    Array counts = device.allocate(spans.count, DType::int64);
    device.launch<vec::CountNonZeros>(spans.work(), spans.length, data.size, data.in<int32_t>(),
                                      counts.out<int64_t>());
    const Array rooms = scan_counts(device, counts, DType::int64);
    Result out(device, rows, data.size - zeros, indptr.dtype, data.dtype);
    device.launch<vec::DropZeros>(spans.work(), spans.length, data.size, indptr.in<int32_t>(), rows,
                                  indices.in<int32_t>(), data.in<int32_t>(), rooms.in<int64_t>(),
                                  out.data.size, out.indptr.out<int32_t>(),
                                  out.indices.out<int32_t>(), out.data.out<int32_t>());
    return std::move(out).arrays();
}

}  // namespace nps
