#include "src/ascend910b/convert.h"

#include "kernels/ascend910b/vector/convert.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/dense/steps.h"

namespace nps {
namespace {

template <class To, class From>
Array convert(Device& device, const Array& array, DType dtype) {
    Array out = device.allocate(array.size, dtype);
    const Spans spans(device, array.size);
    device.launch<vec::Convert<To, From>>(spans.work(), spans.length, array.size, array.in<From>(),
                                          out.out<To>());
    return out;
}

}  // namespace

Array vec::converted(Device& device, const Array& array, DType dtype) {
    if (array.dtype == dtype) return array;
    if (array.dtype == DType::float16) return convert<float, Half>(device, array, dtype);
    if (array.dtype == DType::bfloat16) return convert<float, BFloat16>(device, array, dtype);
    if (array.dtype == DType::int64) return convert<int32_t, int64_t>(device, array, dtype);
    return convert<int64_t, int32_t>(device, array, dtype);
}

void dense::target::iota(Device& device, int64_t start, int64_t step, Array& out) {
    if (out.dtype != DType::int32 || step != 1 || start < 0 || start > INT32_MAX - out.size) {
        return generic::iota(device, start, step, out);
    }
    const Spans spans(device, out.size);
    device.launch<vec::CountUp>(spans.work(), spans.length, out.size, start, out.out<int32_t>());
}

}  // namespace nps
