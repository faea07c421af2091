#include "kernels/ascend910b/vector/planar/formulas.h"

#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace planar = vec::planar;

void target::apply_formula(Device& device, const Array& indptr, Formula formula,
                           const Array& values, const Array& weights, const Array& of_rows,
                           Array& out) {
    if (out.dtype != DType::float32 || out.size == 0 || indptr.size == 1 ||
        !planar::can_count(indptr.size + out.size)) {
        return generic::apply_formula(device, indptr, formula, values, weights, of_rows, out);
    }
    const Array spread = formula == Formula::product
                             ? Array()
                             : planar::spread_rows(device, indptr, out.size, of_rows);
    const Spans spans(device, out.size);
    device.launch<planar::ApplyToTiles>(spans.work(), spans.length, out.size, formula,
                                        values.in<float>(), weights.in<float>(), spread.in<float>(),
                                        out.out<float>());
}

void target::moments_from_sums(Device& device, const Array& sums, const Array& squares,
                               int64_t length, int64_t divisor, Array& means, Array& variances) {
    if (sums.dtype != DType::float32) {
        return generic::moments_from_sums(device, sums, squares, length, divisor, means, variances);
    }
    const Spans spans(device, sums.size);
    device.launch<planar::MomentsFromTiles>(spans.work(), spans.length, sums.size, length, divisor,
                                            sums.in<float>(), squares.in<float>(),
                                            means.out<float>(), variances.out<float>());
}

}  // namespace nps
