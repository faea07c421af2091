#include "src/cpu/structure/row_chunks.h"

#include <algorithm>

#include "kernels/common/structure/tile.h"
#include "src/backend/dispatch.h"

namespace nps {
namespace {

constexpr int64_t chunks_per_worker = 16;
constexpr int64_t most_steps_per_chunk = 1 << 24;

}  // namespace

RowChunks chunk_rows(const Array& indptr, int64_t entries, int64_t steps_per_row,
                     int64_t steps_per_entry) {
    const int64_t rows = indptr.size - 1, steps = rows * steps_per_row + entries * steps_per_entry;
    const int workers = workers_for(steps);
    const int64_t count =
        (workers == 1 ? 1 : workers * chunks_per_worker) + steps / most_steps_per_chunk;
    std::vector<int64_t> first_row(count + 1, 0);
    with_index(indptr.dtype, [&](auto index) {
        const auto* offsets = indptr.in<NPS_TYPE(index)>();
        const auto steps_before = [&](int64_t row) {
            return row * steps_per_row +
                   std::clamp<int64_t>(offsets[row], 0, entries) * steps_per_entry;
        };
        for (int64_t k = 1; k < count; ++k) {
            const int64_t row = last_start_at_most(steps_before, rows, steps / count * k);
            first_row[k] = std::max(first_row[k - 1], row);
        }
    });
    first_row[count] = rows;
    return {std::move(first_row), workers};
}

}  // namespace nps
