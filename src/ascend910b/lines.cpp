#include "kernels/ascend910b/vector/lines.h"
#include "kernels/ascend910b/vector/planar/word_maps.h"
#include "kernels/ascend910b/vector/transposed_copy.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/sums.h"
#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

bool has_lines(const Grid& grid, const Strided& out) {
    return grid.items() > 0 && grid.columns() >= kShortestLine && out[2] == 1;
}

int64_t count_lines(const Grid& grid) { return grid.items() / grid.columns(); }

int64_t cores_for_pieces(const Device& device, const Grid& grid, int64_t piece) {
    return std::min(count_lines(grid) * divide_up(grid.columns(), piece),
                    cores_for(device, grid.items()));
}

// Copies one matrix whose `down` axis is contiguous in the source, and the other in the result.
bool copy_transposed(Device& device, const Grid& grid, int64_t width, Strided& out,
                     const Strided& source, size_t down) {
    constexpr int64_t kFewest = 256, kLongestStride = 1 << 27;
    const size_t across = 3 - down;
    const int64_t rows = grid.sizes[down], columns = grid.sizes[across];
    if (grid.sizes[0] != 1 || grid.items() < kFewest || rows == 1 || columns == 1 || width > 16 ||
        out[across] != 1 || source[down] != 1 || out[down] < columns || source[across] < rows ||
        std::max(out[down], source[across]) >= kLongestStride) {
        return false;
    }
    launch_on_cores<vec::CopyTransposed>(device, cores_for(device, grid.items()), rows, columns,
                                         width, out.out<uint8_t>(), out[down], source.in<uint8_t>(),
                                         source[across]);
    return true;
}

}  // namespace

void target::fill(Device& device, const Grid& grid, DType dtype, Strided out, uint64_t low,
                  uint64_t high) {
    const int64_t width = width_of(dtype);
    if (!has_lines(grid, out) || width > 16)
        return generic::fill(device, grid, dtype, out, low, high);
    if (width < 8) low &= (uint64_t{1} << 8 * width) - 1;
    for (int64_t filled = width; filled < 8; filled *= 2) low |= low << 8 * filled;
    launch_on_cores<vec::FillLines>(device, cores_for_pieces(device, grid, vec::kLineBytes / width),
                                    count_lines(grid), grid.rows(), grid.columns() * width,
                                    out.out<uint8_t>(), out[0] * width, out[1] * width, low,
                                    width == 16 ? high : low);
}

void target::copy(Device& device, const Grid& grid, DType dtype, Strided out,
                  const Strided& source) {
    const int64_t width = width_of(dtype);
    for (const size_t down : {1, 2}) {
        if (copy_transposed(device, grid, width, out, source, down)) return;
    }
    if (!has_lines(grid, out) || source[2] != 1)
        return generic::copy(device, grid, dtype, out, source);
    launch_on_cores<vec::CopyLines>(device, cores_for_pieces(device, grid, vec::kLineBytes / width),
                                    count_lines(grid), grid.rows(), grid.columns() * width,
                                    out.out<uint8_t>(), out[0] * width, out[1] * width,
                                    source.in<uint8_t>(), source[0] * width, source[1] * width);
}

void target::map(Device& device, const Grid& grid, DType dtype, Strided out, const Strided& a,
                 const Strided& b, Operation operation) {
    const auto suits = [](const Strided& operand) { return operand[2] == 0 || operand[2] == 1; };
    const bool by_lines = has_lines(grid, out) && suits(a) && suits(b);
    const auto by_words = [&](auto kernel) {
        using Kernel = decltype(kernel);
        if (!by_lines || !Kernel::computes(operation)) return false;
        launch_on_cores<Kernel>(device, cores_for_pieces(device, grid, vec::planar::kWordTile),
                                count_lines(grid), grid.rows(), grid.columns(), out.out<int32_t>(),
                                out[0], out[1], a.in<int32_t>(), a[0], a[1], a[2], b.in<int32_t>(),
                                b[0], b[1], b[2], operation);
        return true;
    };
    if (dtype == DType::float32 && by_words(vec::planar::MapWords<vec::planar::Kind::floats>()))
        return;
    if (dtype == DType::float64 && by_words(vec::planar::MapWords<vec::planar::Kind::doubles>()))
        return;
    if (dtype == DType::complex64 && by_words(vec::planar::MapWords<vec::planar::Kind::complex>()))
        return;
    with_ring(dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        if constexpr (vec::has_vector_arithmetic<T>) {
            if (by_lines && vec::MapLines<T>::computes(operation)) {
                return launch_on_cores<vec::MapLines<T>>(
                    device, cores_for_pieces(device, grid, vec::kFloats<T> / vec::kParts<T>),
                    count_lines(grid), grid.rows(), grid.columns(), out.out<T>(), out[0], out[1],
                    a.in<T>(), a[0], a[1], a[2], b.in<T>(), b[0], b[1], b[2], operation);
            }
        }
        generic::map(device, grid, dtype, out, a, b, operation);
    });
}

void target::add_scaled(Device& device, Array& out, uint64_t low, uint64_t high,
                        const Array& scaled, const Array& other) {
    const std::optional<vec::planar::Kind> kind = vec::planar::kind_of(out.dtype);
    if (!kind || width_of(out.dtype) < 4 || out.size < kShortestLine) {
        return generic::add_scaled(device, out, low, high, scaled, other);
    }
    const Spans spans(device, out.size);
    device.launch<vec::planar::AddScaledWords>(spans.work(), spans.length, out.size, *kind, low,
                                               scaled.in<int32_t>(), other.in<int32_t>(),
                                               out.out<int32_t>());
}

}  // namespace nps::dense
