#include "kernels/ascend910b/vector/spmm/sampled.h"
#include "src/ascend910b/structure.h"
#include "src/primitives/fused/steps.h"

namespace nps {

void target::sddmm(Device& device, const Operand& pattern, const Array& x, const Array& y,
                   int64_t depth, Array& out) {
    if (accumulator_of(out.dtype) != DType::float32 || out.size == 0 ||
        !vec::fits_tiles(pattern.rows(), out.size) || !vec::fits_tiles(pattern.columns, depth)) {
        return generic::sddmm(device, pattern, x, y, depth, out);
    }
    vec::IndptrChecker checker(device);
    const Array indptr = checker.checked(pattern.indptr, out.size);
    const Array indices = vec::converted(device, pattern.indices, DType::int32);
    const Array left = vec::converted(device, x, DType::float32);
    const Array right = vec::converted(device, y, DType::float32);
    Array sums = out.dtype == DType::float32 ? out : device.allocate(out.size, DType::float32);
    const int64_t work = (pattern.rows() + out.size) * std::max(depth, kShortestLine);
    launch_on_cores<vec::spmm::SampleLines>(
        device, cores_for(device, work), checker.is_broken(), indptr.in<int32_t>(), pattern.rows(),
        indices.in<int32_t>(), out.size, pattern.columns, left.in<float>(), right.in<float>(),
        depth, sums.out<float>());
    if (sums.dtype != out.dtype) vec::convert_into(device, out, sums);
}

}  // namespace nps
