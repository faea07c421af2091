#include "kernels/common/dense/map.h"

#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

template <class T, class Family>
void launch_family(Device& device, const Grid& grid, Strided o, const Strided& a, const Strided& b,
                   Operation operation) {
    using Kernel = Map<T, Family>;
    device.launch<Kernel>(grid.items(), grid.rows(), grid.columns(),
                          o.out<typename Kernel::Result>(), o[0], o[1], o[2], a.in<T>(), a[0], a[1],
                          a[2], b.in<T>(), b[0], b[1], b[2], operation);
}

template <class T, class Family, class... Others>
auto launcher_of(Operation operation, Families<Family, Others...>) {
    if (Family::holds(operation)) return launch_family<T, Family>;
    if constexpr (sizeof...(Others) > 0) {
        return launcher_of<T>(operation, Families<Others...>());
    } else {
        throw Error(ErrorKind::type, "no dense kernel computes that ufunc for that dtype");
    }
}

template <bool Decides>
void launch_map(Device& device, const Grid& grid, DType dtype, Strided o, const Strided& a,
                const Strided& b, Operation operation) {
    with_value(dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const auto launch =
            Decides ? launch_family<T, Decisions> : launcher_of<T>(operation, families::of<T>());
        launch(device, grid, o, a, b, operation);
    });
}

template <bool Decides>
void apply(Device& device, const Integers& shape, Array& out, const Integers& out_walk,
           const Array& first, const Integers& first_walk, const Array& second,
           const Integers& second_walk, const std::string& ufunc) {
    require_same_dtype(first, second);
    require_dtype(out, Decides ? DType::boolean : first.dtype);
    const Grid grid(shape);
    const auto step = Decides ? launch_map<true> : target::map;
    step(device, grid, first.dtype, {out, out_walk, grid}, {first, first_walk, grid},
         {second, second_walk, grid}, operation_named(ufunc));
}

constexpr auto& map = apply<false>;
constexpr auto& compare = apply<true>;

}  // namespace

void generic::map(Device& device, const Grid& grid, DType dtype, Strided out, const Strided& a,
                  const Strided& b, Operation operation) {
    launch_map<false>(device, grid, dtype, out, a, b, operation);
}
NPS_GENERIC(map);

NPS_PRIMITIVE(map);
NPS_PRIMITIVE(compare);

}  // namespace nps::dense
