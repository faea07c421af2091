// Threads share the parts in which a pattern's flaws are counted.

#include "kernels/common/structure/inspect.h"

#include <algorithm>
#include <atomic>

#include "src/cpu/structure/flaws.h"
#include "src/primitives/structure/launch.h"

namespace nps {

Array target::count_flaws(Device& device, const Array& indptr, const Array& indices,
                          int64_t columns, int64_t base) {
    using inspection::kinds;
    record_kernel("inspect");
    // Parts that the nearest cache holds.
    const int64_t steps = indptr.size + indices.size, parts = steps / 4096 + 1;
    Array counts = device.allocate(kinds, DType::int64);
    std::atomic<int64_t> totals[kinds] = {};
    parallel_ranges({parts, steps}, [&](int64_t begin, int64_t end) {
        int64_t sums[kinds] = {}, mine[kinds];
        for (int64_t part = begin; part < end; ++part) {
            NPS_FOR_ISA(count_flaws_of_part)(indptr, indices, columns, base, part, parts, mine);
            for (int kind = 0; kind < kinds; ++kind) sums[kind] += mine[kind];
        }
        for (int kind = 0; kind < kinds; ++kind) {
            if (sums[kind] != 0) totals[kind] += sums[kind];
        }
    });
    std::copy_n(totals, kinds, counts.out<int64_t>());
    return counts;
}

}  // namespace nps
