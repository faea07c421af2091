#include "src/sim/timing/launches.h"

#include <algorithm>
#include <utility>

#include "src/backend/current_call.h"
#include "src/sim/chip.h"
#include "src/sim/timing/caches.h"
#include "src/sim/timing/warps.h"

namespace nps::sim::timing {

bool active = false;

namespace {

struct KnownStep : CountSource {
    explicit KnownStep(ModelledStep step) : known(std::move(step)) {}

    KernelCounts counts() noexcept override { return {}; }
    ModelledStep step() noexcept override { return known; }

    ModelledStep known;
};

void note(ModelledStep step) {
    if (Trace* trace = current_trace()) {
        trace->steps.push_back(std::make_shared<KnownStep>(std::move(step)));
    }
}

ModelledStep task(const Range& work) { return {costs.host_call, costs.launch, work}; }

const char* name_of(int pipe) {
    constexpr const char* names[] = {"scalar", "vector", "cube", "MTE1", "MTE2", "MTE3", "FIX"};
    return pipe == PIPE_V && costs.is_950 ? "threads" : names[pipe];
}

void spread_stalls(std::vector<BlockTime>& blocks) {
    Range stalls;
    uint64_t requests = 0;
    for (const BlockTime& block : blocks) {
        stalls += block.stalls_on_hbm;
        requests += block.scalar_requests;
    }
    if (requests == 0) return;
    for (BlockTime& block : blocks) {
        const Range share = stalls * (1.0 * block.scalar_requests / requests);
        block.cycles += share;
        block.busy[PIPE_S] += share.typical;
    }
}

// Blocks go in order to the core that is free first.
BlockTime busiest_core(const std::vector<BlockTime>& blocks, int64_t count) {
    const auto sooner = [](const BlockTime& a, const BlockTime& b) {
        return a.cycles.typical < b.cycles.typical;
    };
    std::vector<BlockTime> cores(count);
    for (const BlockTime& block : blocks) {
        BlockTime& core = *std::min_element(cores.begin(), cores.end(), sooner);
        core.cycles += block.cycles;
        for (int pipe = 0; pipe < kPipes; ++pipe) core.busy[pipe] += block.busy[pipe];
    }
    BlockTime busiest = *std::max_element(cores.begin(), cores.end(), sooner);
    for (const BlockTime& core : cores) busiest.cycles = later(busiest.cycles, core.cycles);
    return busiest;
}

}  // namespace

LaunchTimer::LaunchTimer(bool timed, int64_t blocks) : blocks_(timed ? blocks : 0) {
    active = timed;
    timed ? start_l2_launch(blocks) : forget_all_lines();
}

void LaunchTimer::start_block(size_t dynamic_ub_bytes) {
    if (!active) return;
    start_clocks();
    start_l2_block();
    if (costs.is_950) start_simt_cache(dynamic_ub_bytes);
}

void LaunchTimer::finish_block(int64_t block) {
    if (active) blocks_[block] = stop_clocks();
}

ModelledStep LaunchTimer::finish(int64_t cores) {
    if (!active) return {};
    spread_stalls(blocks_);
    const BlockTime core = busiest_core(blocks_, cores);
    const double cycle = 1 / chip().card.hertz;
    const Range on_core = core.cycles * cycle;
    const SharedTimes shared = finish_l2_launch();
    // As in the vendor's own estimates, what L2 serves does not overlap what HBM does.
    const Range memory = shared.hbm + shared.l2;
    ModelledStep step = task(later(on_core, later(memory, shared.atomics)));
    step.start += costs.block * blocks_.size();

    step.loads = {{"launch", step.start.typical},
                  {"HBM", shared.hbm.typical},
                  {"L2", shared.l2.typical},
                  {"atomics", shared.atomics.typical}};
    for (int pipe = 0; pipe < kPipes; ++pipe) {
        step.loads.emplace_back(name_of(pipe), core.busy[pipe] * cycle);
    }
    const double* const busiest = std::max_element(core.busy, core.busy + kPipes);
    if (step.start.typical > step.work.typical) {
        step.bound = "launch";
    } else if (step.work.typical == on_core.typical) {
        step.bound = 2 * *busiest < core.cycles.typical ? "latency" : name_of(busiest - core.busy);
    } else if (step.work.typical == memory.typical) {
        step.bound = shared.hbm.typical > shared.l2.typical ? "HBM" : "L2";
    } else {
        step.bound = "atomics";
    }
    return step;
}

bool note_launch(std::shared_ptr<CountSource> launch) {
    Trace* const trace = current_trace();
    if (trace != nullptr) trace->steps.push_back(std::move(launch));
    return trace != nullptr;
}

// A copy to the host is followed by a wait, whose cost includes starting it.
void note_copy(size_t bytes, bool from_device, bool to_device) {
    if (!to_device) return note({{}, {}, costs.host_byte * bytes});
    note(task(from_device ? 2 * bytes / chip().card.hbm : costs.host_byte * bytes));
}

void note_wait() { note({costs.wait, {}, {}, true}); }

}  // namespace nps::sim::timing
