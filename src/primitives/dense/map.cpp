#include "kernels/common/dense/map.h"

#include "src/primitives/dense/steps.h"
#include "src/primitives/dense/operands.h"

namespace nps::dense {
namespace {

template <bool Decides>
void apply(Device& device, const Integers& shape, Array& out, const Integers& out_walk,
           const Array& first, const Integers& first_walk, const Array& second,
           const Integers& second_walk, const std::string& ufunc) {
    require_same_dtype(first, second);
    require_dtype(out, Decides ? DType::boolean : first.dtype);
    const Operation operation = operation_named(ufunc);
    const Grid grid(shape);
    Strided o(out, out_walk, grid);
    const Strided a(first, first_walk, grid);
    const Strided b(second, second_walk, grid);
    if (!Decides && map_lines(device, grid, first.dtype, o, a, b, operation)) return;
    with_value(first.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        using Kernel = Map<T, Decides>;
        device.launch<Kernel>(grid.items(), grid.rows(), grid.columns(),
                              o.out<typename Kernel::Result>(), o[0], o[1], o[2], a.in<T>(), a[0],
                              a[1], a[2], b.in<T>(), b[0], b[1], b[2], operation);
    });
}

constexpr auto& map = apply<false>;
constexpr auto& compare = apply<true>;

NPS_PRIMITIVE(map);
NPS_PRIMITIVE(compare);

}  // namespace
}  // namespace nps::dense
