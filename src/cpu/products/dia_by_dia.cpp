// The product of two matrices stored by diagonals. Threads share strips of the result's columns,
// and finish one diagonal of a strip while it is in the first cache.

#include <algorithm>
#include <map>
#include <vector>

#include "src/backend/registry.h"
#include "src/cpu/products/packed.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

constexpr int64_t strip = 2048;

// For j in `columns`, a diagonal of the result takes a[j + in_a] * b[j + in_b].
struct Term {
    Segment columns;
    int64_t in_a, in_b;
};

template <class T>
void add_products(T* __restrict out, const T* __restrict a, const T* __restrict b, int64_t size) {
    for (int64_t j = 0; j < size; ++j) out[j] = add(out[j], multiply(a[j], b[j]));
}

// Returns the offsets, rising, and the data. Terms are added in the order of b's diagonals.
std::tuple<std::vector<int64_t>, Array> dia_spgemm(Device& device, const Array& a,
                                                   const std::vector<int64_t>& a_offsets,
                                                   const Array& b,
                                                   const std::vector<int64_t>& b_offsets,
                                                   int64_t rows, int64_t inner, int64_t columns) {
    record_kernel("dia_spgemm");
    check_same_dtype(a, b);
    require(rows >= 0 && inner >= 0 && columns >= 0, "a dimension cannot be negative");
    const int64_t a_count = a_offsets.size(), a_length = a_count ? a.size / a_count : 0;
    const int64_t b_count = b_offsets.size(), b_length = b_count ? b.size / b_count : 0;
    const int64_t length = std::min(columns, b_length);

    using Wide = __int128_t;  // an offset may be any number
    std::map<int64_t, std::vector<Term>> diagonals;
    int64_t steps = 0;
    for (int64_t q = 0; q < b_count; ++q) {
        for (int64_t p = 0; p < a_count; ++p) {
            const Wide shift = b_offsets[q], offset = a_offsets[p] + shift;
            if (offset <= -rows || offset >= length) continue;
            std::vector<Term>& terms = diagonals[offset];
            const Wide first = std::max<Wide>({0, shift, offset});
            const Wide end =
                std::min<Wide>({length, std::min(inner, a_length) + shift, rows + offset});
            if (first >= end) continue;
            terms.push_back(
                {{int64_t(first), int64_t(end)}, p * a_length - b_offsets[q], q * b_length});
            steps += end - first;
        }
    }
    Array out = device.allocate(checked_product(diagonals.size(), length), a.dtype);
    with_summed(a.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        const Work work((length + strip - 1) / strip, (out.size + steps) / 2);
        parallel_ranges(work, [&](int64_t begin, int64_t end) {
            for (int64_t left = begin * strip; left < end * strip; left += strip) {
                const int64_t right = std::min(left + strip, length);
                T* line = out.out<T>();
                for (const auto& diagonal : diagonals) {
                    std::fill(line + left, line + right, zero<T>());
                    for (const Term& term : diagonal.second) {
                        const int64_t j = std::max(left, term.columns.begin);
                        const int64_t size = std::min(right, term.columns.end) - j;
                        if (size <= 0) continue;
                        add_products(line + j, a.in<T>() + (j + term.in_a),
                                     b.in<T>() + (j + term.in_b), size);
                    }
                    line += length;
                }
            }
        });
    });
    std::vector<int64_t> offsets;
    for (const auto& diagonal : diagonals) offsets.push_back(diagonal.first);
    return {offsets, out};
}

}  // namespace

NPS_PRIMITIVE(dia_spgemm);

}  // namespace nps
