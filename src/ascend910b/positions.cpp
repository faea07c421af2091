#include "kernels/ascend910b/vector/structure/positions.h"
#include "kernels/ascend910b/vector/structure/scatter.h"
#include "src/ascend910b/structure.h"
#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

// A position that saturates as it is narrowed to int32 must then be outside.
bool fits_int32(int64_t length) { return length > 0 && length < INT32_MAX; }

}  // namespace

void target::resolve_positions(Device& device, const Array& positions, int64_t length, Array& out) {
    if (!fits_int32(length)) return generic::resolve_positions(device, positions, length, out);
    const Spans spans(device, out.size);
    with_index(positions.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<vec::ResolveTiles<Index>>(spans.work(), spans.length, out.size,
                                                positions.in<Index>(), length, out.out<int64_t>());
    });
}

void target::gather(Device& device, const Array& source, int64_t length, int64_t inner,
                    const Array& positions, Array& out) {
    const int64_t line_bytes = inner * width_of(out.dtype);
    if (!fits_int32(length) || out.size == 0 || out.size / inner > INT32_MAX ||
        line_bytes > vec::GatherLines::kMostLineBytes) {
        return generic::gather(device, source, length, inner, positions, out);
    }
    const int64_t lines = out.size / inner;
    const int64_t span = divide_up(lines, cores_for(device, out.size + 8 * lines));
    device.launch<vec::GatherLines>({divide_up(lines, span), INT32_MAX}, span, lines,
                                    source.in<uint8_t>(), length, line_bytes,
                                    positions.in<int64_t>(), positions.size, out.out<uint8_t>());
}

void target::scatter(Device& device, const Grid& grid, Array& out, int64_t length,
                     const Array& positions, const Strided& values) {
    // For so few elements, scalar code is done before the check of the positions would be.
    constexpr int64_t kFewElements = 4096;
    const int64_t inner = grid.columns(), width = width_of(out.dtype);
    if (!fits_int32(length) || grid.items() <= kFewElements || (inner > 1 && values[2] != 1) ||
        inner * width > vec::ScatterLines<uint8_t>::kBatchBytes || !vec::has_kernels(out.dtype)) {
        return generic::scatter(device, grid, out, length, positions, values);
    }
    Array falls = device.allocate(1, DType::int32);
    device.zero(falls);
    const Spans spans(device, positions.size - 1);
    device.launch<vec::FindFall>(spans.work(), spans.length, positions.size - 1,
                                 positions.in<int64_t>(), falls.out<int32_t>());
    const int64_t lines = grid.items() / inner, span = divide_up(lines, device.vector_cores());
    with_word(out.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<vec::ScatterLines<Word>>({divide_up(lines, span), INT32_MAX}, span, lines,
                                               falls.in<int32_t>(), out.out<Word>(), length, inner,
                                               positions.in<int64_t>(), positions.size,
                                               values.in<Word>(), values[0], values[1]);
    });
}

Array target::compact(Device& device, const Array& mask) {
    if (!fits_int32(mask.size)) return generic::compact(device, mask);
    const Spans spans(device, mask.size);
    const auto launch = [&](Array counts, int64_t* out) {
        device.launch<vec::ListMarked>(spans.work(), spans.length, mask.size, mask.in<uint8_t>(),
                                       counts.out<int64_t>(), out);
    };
    const Array counts = device.allocate(spans.count, DType::int64);
    launch(counts, nullptr);
    const Offsets rooms = size_output(device, counts, DType::int64);
    Array out = device.allocate(rooms.total, DType::int64);
    if (out.size > 0) launch(rooms.indptr, out.out<int64_t>());
    return out;
}

}  // namespace nps::dense
