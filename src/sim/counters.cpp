#include "src/sim/counters.h"

#include <algorithm>
#include <numeric>

namespace nps::sim {

Traffic traffic;

KernelCounts count_launch(const std::vector<Traffic>& blocks, int64_t cores) {
    KernelCounts counts;
    std::vector<int64_t> work(cores);
    for (const Traffic& block : blocks) {
        counts.copy_bytes += block.copied;
        counts.scalar_bytes += block.scalar;
        *std::min_element(work.begin(), work.end()) += block.copied + block.scalar + block.on_chip;
    }
    counts.busiest_core_work = *std::max_element(work.begin(), work.end());
    counts.mean_core_work = std::accumulate(work.begin(), work.end(), 0.0) / cores;
    return counts;
}

}  // namespace nps::sim
