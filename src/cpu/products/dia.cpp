// A matrix stored by diagonals times a row-major dense operand. Threads share the result's rows,
// and add one diagonal after another into a strip of them that stays in the first cache.

#include <algorithm>
#include <vector>

#include "src/backend/registry.h"
#include "src/cpu/products/packed.h"
#include "src/cpu/structure/diagonals.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

constexpr int64_t strip_elements = 2048;

template <class T>
void add_diagonal(Segment rows, const T* __restrict factors, const T* __restrict x, int64_t width,
                  T* __restrict y) {
    const int64_t count = rows.end - rows.begin;
    if (width == 1) {
        for (int64_t i = 0; i < count; ++i) y[i] = add(y[i], multiply(factors[i], x[i]));
    } else {
        for (int64_t i = 0; i < count; ++i)
            add_multiple(y + i * width, factors[i], x + i * width, width);
    }
}

Array dia_spmm(Device& device, const Array& data, const std::vector<int64_t>& offsets, int64_t rows,
               int64_t columns, const Array& x, int64_t width, bool transposed) {
    record_kernel("dia_spmm");
    check_same_dtype(data, x);
    require(rows >= 0 && columns >= 0 && width >= 0, "a dimension cannot be negative");
    require(x.size == checked_product(transposed ? rows : columns, width),
            "the dense operand has the wrong size");
    const int64_t height = transposed ? columns : rows;
    Array out = device.allocate(checked_product(height, width), x.dtype);
    if (out.size == 0) return out;

    const auto diagonals = diagonals_of(offsets, data.size, rows, columns, transposed);
    const int64_t entries = entries_of(diagonals);
    const int64_t strip = std::max<int64_t>(strip_elements / width, 16);
    with_summed(x.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const Work work((height + strip - 1) / strip, (out.size + entries * width) / 3);
        parallel_ranges(work, [&](int64_t begin, int64_t end) {
            T* const y = out.out<T>();
            for (int64_t top = begin * strip; top < std::min(end * strip, height); top += strip) {
                const int64_t bottom = std::min(top + strip, height);
                std::fill(y + top * width, y + bottom * width, zero<T>());
                for (const Diagonal& each : diagonals) {
                    const Segment part = each.rows_within(top, bottom);
                    const int64_t i = part.begin;
                    if (part.begin >= part.end) continue;
                    add_diagonal(part, data.in<T>() + (i + each.in_data),
                                 x.in<T>() + (i + each.offset) * width, width, y + i * width);
                }
            }
        });
    });
    return out;
}

}  // namespace

NPS_PRIMITIVE(dia_spmm);

}  // namespace nps
