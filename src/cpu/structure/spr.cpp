#include <algorithm>

#include "kernels/common/structure/tile.h"
#include "src/cpu/structure/spr_columns.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

constexpr int64_t elements_per_step = 4;
constexpr int64_t bytes_per_chunk = 1 << 20;

// A copy even of a contiguous x, which may be a view of the triangle.
Array gather(Device& device, const Array& x, int64_t first, int64_t step, int64_t n) {
    Array v = device.allocate(n, x.dtype);
    with_word(x.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        const Word* const from = x.in<Word>() + first;
        Word* const to = v.out<Word>();
        for (int64_t i = 0; i < n; ++i) to[i] = from[i * step];
    });
    return v;
}

}  // namespace

void target::spr(Device& device, int64_t n, Array alpha, Array x, int64_t first, int64_t step,
                 Array& ap, bool lower) {
    record_kernel("spr");
    const Array v = gather(device, x, first, step, n), factor = gather(device, alpha, 0, 0, 1);
    const int64_t size = packed_before(n, n, lower);
    const int workers = workers_for(size / elements_per_step);
    // Few chunks, so that each core is likely to get the columns that it still has in its cache.
    const int64_t chunks = std::max<int64_t>(workers, size * width_of(ap.dtype) / bytes_per_chunk);
    const auto column_at = [&](int64_t chunk) {
        const auto before = [&](int64_t column) { return packed_before(column, n, lower); };
        return last_start_at_most(before, n + 1, chunk * (size / chunks + 1));
    };
    parallel_chunks(chunks, workers, [&](int64_t chunk, int) {
        NPS_FOR_ISA(update_packed_columns)(factor, v, ap, lower,
                                           {column_at(chunk), column_at(chunk + 1)});
    });
}

}  // namespace nps
