#include "kernels/common/dense/cast.h"

#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

void cast(Device& device, const Integers& shape, Array& out, const Integers& out_walk,
          const Array& source, const Integers& source_walk) {
    if (source.dtype == DType::longdouble || source.dtype == DType::clongdouble)
        raise_unsupported_dtype();
    const Grid grid(shape);
    target::cast(device, grid, out.dtype, {out, out_walk, grid}, source.dtype,
                 {source, source_walk, grid});
}

NPS_PRIMITIVE(cast);

}  // namespace

Array as_dtype(Device& device, const Array& array, DType dtype) {
    Array out = device.allocate(array.size, dtype);
    cast(device, {1, 1, array.size}, out, {0, 0, 0, 1}, array, {0, 0, 0, 1});
    return out;
}

void generic::cast(Device& device, const Grid& grid, DType to, Strided o, DType from,
                   const Strided& s) {
    with_value(to, [&](auto value) {
        using To = NPS_TYPE(value);
        device.launch<Cast<To>>(grid.items(), grid.rows(), grid.columns(), o.out<To>(), o[0], o[1],
                                o[2], s.in<uint8_t>(), s[0], s[1], s[2], from);
    });
}
NPS_GENERIC(cast);

}  // namespace nps::dense
