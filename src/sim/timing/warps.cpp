#include "src/sim/timing/warps.h"

#include <bitset>
#include <utility>
#include <vector>

#include "src/sim/memory.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/timing/caches.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim::timing {
namespace {

// One instruction of a warp.
struct Access {
    std::bitset<256> pieces;          // a hash of the lines, or rows of UB, that its lanes touch
    uint8_t beats[kSimtBankGroups];   // rows of UB, by bank group
    uint8_t hits, requests, atomics;  // lines in the cache, lines past it, lanes
    bool from_hbm;
};

// The accesses of one kind to one array.
struct Series {
    const Region* region;
    Use use;
    bool on_chip;
    size_t next;  // of the running lane
    std::vector<Access> accesses;
};

// Only the first `series_used` are live; the others keep their storage.
auto& series = *new std::vector<Series>;
size_t series_used;
CoreCache cache;

uint64_t most_software;  // of a lane in this stretch
Range core_work, warp_delay, longest_delay, elapsed;

Series& series_of(const void* address, Use use) {
    const Region* const region = &region_of(address);
    for (size_t i = 0; i < series_used; ++i) {
        if (series[i].region == region && series[i].use == use) return series[i];
    }
    if (series_used == series.size()) series.emplace_back();
    Series& added = series[series_used++];
    added.region = region;
    added.use = use;
    added.on_chip = is_on_chip(address);
    added.next = 0;
    added.accesses.clear();
    return added;
}

bool is_new(Access& access, uint64_t piece) {
    auto bit = access.pieces[piece * 0x9E3779B97F4A7C15 >> 56];
    const bool was_set = bit;
    bit = true;
    return !was_set;
}

void run_instructions(const Range& count) {
    core_work += count * costs.warp_instruction;
    warp_delay += count * costs.thread_instruction;
}

void run(const Series& of, const Access& access) {
    Range work, latency;
    if (of.on_chip) {
        work = costs.warp_hit * *std::max_element(access.beats, access.beats + kSimtBankGroups) +
               costs.ub_atomic * access.atomics;
        latency = of.use == Use::store ? costs.ub_store : costs.ub_load;
    } else {
        work = costs.warp_hit * access.hits + costs.warp_request * access.requests;
        latency = of.use == Use::store   ? costs.uncached_store
                  : access.from_hbm      ? costs.load_from_hbm
                  : access.requests != 0 ? costs.load_from_l2
                                         : costs.ub_load;
    }
    core_work += work;
    warp_delay += work + latency * costs.thread_waits;
}

}  // namespace

void thread_access(const void* address, Use use) {
    Series& of = series_of(address, use);
    if (of.next == of.accesses.size()) of.accesses.emplace_back();
    Access& access = of.accesses[of.next++];
    const uintptr_t place = reinterpret_cast<uintptr_t>(address);
    if (of.on_chip) {
        const uint64_t row = place / kBlockBytes;
        access.beats[row % kSimtBankGroups] += is_new(access, row);
        access.atomics += use == Use::atomic;
    } else if (use == Use::atomic) {
        ++access.requests;
        atomic_in_l2(address);
    } else if (is_new(access, place / kSector)) {
        if (use == Use::store) {
            ++access.requests;
            write_l2(address, 1);
        } else if (cache.hits(place / kSector)) {
            ++access.hits;
        } else {
            ++access.requests;
            access.from_hbm |= read_l2(address, 1).typical > 0;
        }
    }
}

void start_simt_cache(size_t dynamic_ub_bytes) {
    cache.reset(std::min<size_t>(kLargestSimtCache, kSimtCacheAndUb - dynamic_ub_bytes) / kSector);
}

void finish_lane() {
    for (size_t i = 0; i < series_used; ++i) series[i].next = 0;
    most_software = std::max(most_software, std::exchange(software_instructions, 0));
}

// The warp call or barrier that ends a stretch counts as one more access.
void finish_stretch() {
    finish_lane();
    size_t accesses = 1;
    for (size_t i = 0; i < series_used; ++i) {
        for (const Access& access : series[i].accesses) run(series[i], access);
        accesses += series[i].accesses.size();
    }
    run_instructions(costs.around_access * accesses + exactly(std::exchange(most_software, 0)));
    series_used = 0;
}

void finish_warp() { longest_delay = later(longest_delay, std::exchange(warp_delay, {})); }

void finish_phase() {
    elapsed += later(std::exchange(core_work, {}), std::exchange(longest_delay, {})) + costs.event;
}

void start_threads() {
    issue("asc_vf_call", PIPE_V);
    series_used = most_software = 0;
    core_work = warp_delay = longest_delay = elapsed = {};
}

void finish_threads() { occupy(costs.simt_call + elapsed); }

}  // namespace nps::sim::timing
