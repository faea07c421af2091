#include "kernels/common/dense/select.h"

#include "src/primitives/dense/steps.h"
#include "src/primitives/structure/steps.h"

namespace nps::dense {
namespace {

Array resolve_positions(Device& device, const Array& positions, int64_t length) {
    require(length >= 0, "an axis cannot have a negative length");
    Array out = device.allocate(positions.size, DType::int64);
    target::resolve_positions(device, positions, length, out);
    return out;
}

// The grid of the elements that `positions` pick from `array`, whose shape is `shape`.
Grid selection(const Array& array, const Integers& shape, const Array& positions) {
    require_dtype(positions, DType::int64);
    require(Grid(shape).items() == array.size, "a selection takes a shape that matches its array");
    return Grid({shape[0], positions.size, shape[2]});
}

Array gather(Device& device, const Array& source, const Integers& shape, const Array& positions) {
    Array out = device.allocate(selection(source, shape, positions).items(), source.dtype);
    target::gather(device, source, shape[1], shape[2], positions, out);
    return out;
}

void scatter(Device& device, Array& out, const Integers& shape, const Array& positions,
             const Array& values, const Integers& values_walk) {
    require_same_dtype(out, values);
    const Grid grid = selection(out, shape, positions);
    target::scatter(device, grid, out, shape[1], positions, Strided(values, values_walk, grid));
}

Array compact(Device& device, const Array& mask) {
    require_dtype(mask, DType::boolean);
    return target::compact(device, mask);
}

Array searchsorted(Device& device, const Array& sorted, const Array& values, bool right) {
    require_same_dtype(sorted, values);
    Array out = device.allocate(values.size, DType::int64);
    with_value(sorted.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        device.launch<SearchSorted<T>>(out.size, sorted.in<T>(), sorted.size, values.in<T>(), right,
                                       out.out<int64_t>());
    });
    return out;
}

NPS_PRIMITIVE(resolve_positions);
NPS_PRIMITIVE(gather);
NPS_PRIMITIVE(scatter);
NPS_PRIMITIVE(compact);
NPS_PRIMITIVE(searchsorted);

}  // namespace

void generic::resolve_positions(Device& device, const Array& positions, int64_t length,
                                Array& out) {
    with_index(positions.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<ResolvePositions<Index>>(out.size, positions.in<Index>(), length,
                                               out.out<int64_t>());
    });
}
NPS_GENERIC(resolve_positions);

void generic::gather(Device& device, const Array& source, int64_t length, int64_t inner,
                     const Array& positions, Array& out) {
    with_any_word(source.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<Gather<Word>>(out.size, source.in<Word>(), length, inner,
                                    positions.in<int64_t>(), positions.size, out.out<Word>());
    });
}
NPS_GENERIC(gather);

void generic::scatter(Device& device, const Grid& grid, Array& out, int64_t length,
                      const Array& positions, const Strided& v) {
    with_any_word(out.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<Scatter<Word>>(grid.items(), out.out<Word>(), length, grid.columns(),
                                     positions.in<int64_t>(), positions.size, v.in<Word>(), v[0],
                                     v[1], v[2]);
    });
}
NPS_GENERIC(scatter);

Array generic::compact(Device& device, const Array& mask) {
    const Work runs((mask.size + mask_run - 1) / mask_run, mask.size);
    Array counts = device.allocate(runs.items, DType::int32);
    device.launch<CountTrue>(runs, mask.in<Bool>(), mask.size, counts.out<int32_t>());
    const Offsets offsets = size_output(device, counts, DType::int64);
    Array out = device.allocate(offsets.total, DType::int64);
    device.launch<ListTrue>(runs, mask.in<Bool>(), mask.size, offsets.indptr.in<int64_t>(),
                            out.size, out.out<int64_t>());
    return out;
}
NPS_GENERIC(compact);

}  // namespace nps::dense
