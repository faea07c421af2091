#include "src/ascend910b/convert.h"

#include "kernels/ascend910b/vector/convert.h"
#include "kernels/ascend910b/vector/planar/word_maps.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/dense/steps.h"

namespace nps {
namespace {

template <class To, class From>
void launch_convert(Device& device, Array& out, const Array& array) {
    const Spans spans(device, array.size);
    device.launch<vec::Convert<To, From>>(spans.work(), spans.length, array.size, array.in<From>(),
                                          out.out<To>());
}

}  // namespace

void vec::convert_into(Device& device, Array& out, const Array& array) {
    if (array.dtype == DType::float16) return launch_convert<float, Half>(device, out, array);
    if (array.dtype == DType::bfloat16) return launch_convert<float, BFloat16>(device, out, array);
    if (out.dtype == DType::float16) return launch_convert<Half, float>(device, out, array);
    if (out.dtype == DType::bfloat16) return launch_convert<BFloat16, float>(device, out, array);
    if (out.dtype == DType::float32) return launch_convert<float, int32_t>(device, out, array);
    if (out.dtype == DType::int32) return launch_convert<int32_t, int64_t>(device, out, array);
    launch_convert<int64_t, int32_t>(device, out, array);
}

Array vec::converted(Device& device, const Array& array, DType dtype) {
    if (array.dtype == dtype) return array;
    Array out = device.allocate(array.size, dtype);
    convert_into(device, out, array);
    return out;
}

void dense::target::cast(Device& device, const Grid& grid, DType to, Strided out, DType from,
                         const Strided& source) {
    const auto is = [&](DType source_dtype, DType dtype) {
        return from == source_dtype && to == dtype;
    };
    const auto joins_float32 = [&](DType other) {
        return is(other, DType::float32) || is(DType::float32, other);
    };
    const int64_t size = grid.items();
    if (size >= kShortestLine && size == grid.columns() && out[2] == 1 && source[2] == 1) {
        if (joins_float32(DType::float16) || joins_float32(DType::bfloat16) ||
            is(DType::int32, DType::float32) || is(DType::int32, DType::int64)) {
            Array line = out.line(size);
            return vec::convert_into(device, line, source.line(size));
        }
        if (joins_float32(DType::float64) || is(DType::int64, DType::int32)) {
            const Spans spans(device, size);
            return device.launch<vec::planar::CastWords>(spans.work(), spans.length, size, to,
                                                         source.in<int32_t>(), out.out<int32_t>());
        }
    }
    generic::cast(device, grid, to, out, from, source);
}

void dense::target::iota(Device& device, int64_t start, int64_t step, Array& out) {
    if (out.dtype != DType::int32 || step != 1 || start < 0 || start > INT32_MAX - out.size) {
        return generic::iota(device, start, step, out);
    }
    const Spans spans(device, out.size);
    device.launch<vec::CountUp>(spans.work(), spans.length, out.size, start, out.out<int32_t>());
}

}  // namespace nps
