#include "kernels/common/dense/reduce.h"

#include <algorithm>

#include "src/primitives/dense/steps.h"
#include "src/primitives/structure/launch.h"

namespace nps::dense {
namespace {

int64_t parts_of(int64_t length) { return (length + fan_in - 1) / fan_in; }

// Neighbouring threads read neighbouring elements unless the parts must be `consecutive` runs.
Array fold(Device& device, Operation operation, const Array& source, const Grid& grid,
           bool consecutive) {
    const int64_t parts = parts_of(grid.rows());
    Array out = device.allocate(grid.sizes[0] * parts * grid.columns(), source.dtype);
    const int64_t spacing = consecutive ? fan_in : 1;
    const int64_t step = consecutive ? 1 : parts;
    with_value(source.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<Fold<T>>({out.size, source.size}, operation, source.in<T>(), grid.rows(),
                               grid.columns(), parts, spacing, step, out.out<T>());
    });
    return out;
}

Array reduce(Device& device, const std::string& ufunc, const Array& source, const Integers& shape) {
    const Grid grid(shape);
    require(grid.items() == source.size && grid.rows() > 0,
            "a reduction takes a shape that matches its array, and an axis that is not empty");
    return target::reduce(device, operation_named(ufunc), source, grid);
}

Array accumulate(Device& device, const std::string& ufunc, const Array& source,
                 const Integers& shape) {
    const Grid grid(shape);
    require(grid.items() == source.size, "a scan takes a shape that matches its array");
    const Operation operation = operation_named(ufunc);
    const int64_t parts = parts_of(grid.rows());
    const Integers runs = {shape[0], parts, shape[2]};
    const Array carries =
        parts > 1 ? accumulate(device, ufunc, fold(device, operation, source, grid, true), runs)
                  : source;
    Array out = device.allocate(source.size, source.dtype);
    with_value(source.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<Accumulate<T>>({Grid(runs).items(), source.size}, operation, source.in<T>(),
                                     grid.rows(), grid.columns(), parts, carries.in<T>(),
                                     out.out<T>());
    });
    return out;
}

// Both operands are walked over (rows, length, columns).
Array dot(Device& device, const Integers& shape, const Array& first, const Integers& first_walk,
          const Array& second, const Integers& second_walk) {
    require_same_dtype(first, second);
    const Grid grid(shape);
    return target::dot(device, grid, first.dtype, {first, first_walk, grid},
                       {second, second_walk, grid});
}

NPS_PRIMITIVE(reduce);
NPS_PRIMITIVE(accumulate);
NPS_PRIMITIVE(dot);

}  // namespace

Array generic::reduce(Device& device, Operation operation, const Array& source, const Grid& whole) {
    Grid grid = whole;
    Array partial = source;
    do {
        partial = fold(device, operation, partial, grid, false);
        grid.sizes[1] = parts_of(grid.rows());
    } while (grid.rows() > 1);
    return partial;
}
NPS_GENERIC(reduce);

Array generic::dot(Device& device, const Grid& grid, DType dtype, const Strided& a,
                   const Strided& b) {
    const auto& shape = grid.sizes;
    const int64_t length = shape[1];
    const int64_t results = checked_product(shape[0], shape[2]);
    // Sums are split only as far as it takes to occupy a chip, which also bounds the scratch.
    constexpr int64_t enough_items = 1 << 17;
    const int64_t parts =
        std::max<int64_t>(1, std::min(parts_of(length), enough_items / (results + 1)));
    Array out = device.allocate(parts * results, accumulator_of(dtype));
    with_ring(dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<Dot<T>>({out.size, grid.items()}, shape[0], shape[2], length, parts,
                              a.in<T>(), a[0], a[1], b.in<T>(), b[1], b[2],
                              out.out<Accumulator<T>>());
    });
    return parts == 1 ? out
                      : target::reduce(device, Operation::add, out, Grid({1, parts, results}));
}
NPS_GENERIC(dot);

}  // namespace nps::dense
