#include "src/sim/tensor/global.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

#include "src/sim/chip.h"
#include "src/sim/counters.h"
#include "src/sim/failure.h"
#include "src/sim/memory.h"
#include "src/sim/tensor/api/tensors.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/tensor/scalars.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

using timing::Use;

constexpr uint64_t kLineBytes = 64;
constexpr size_t kMostListedLoads = 1 << 20;

// What this launch has done with one cache line. Blocks are numbered from 1 here; 0 is none.
struct Line {
    uint64_t own;     // the bytes that `last_block` stored past the cache
    uint64_t others;  // and those that the blocks before it did
    uint32_t last_block;
    Time scalar_store;  // the last one past the cache

    // The bytes of scalar accesses that may be under way, unless a DataSyncBarrier has come since.
    uint32_t barriers;
    uint64_t loading;
    uint64_t storing;
};

struct Transfer {
    uintptr_t begin;
    uintptr_t end;
    Time time;
};

struct Load {
    const void* address;
    uint64_t bytes;
};

struct Cache {
    std::vector<Load> untracked_loads;  // since the last barrier
    uint32_t barriers = 0;
    std::vector<Transfer> transfers[kPipes];  // in order of issue; only MTE2 reads
};

// The lines of each region that the launch has stored into, or very often loaded from.
Line* lines_of[kRegionCount];
std::vector<size_t>& tracked_regions = *new std::vector<size_t>;
Cache& cache = *new Cache;

uint32_t this_block() { return core.block + 1; }

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

Line* lines_if_tracked(const void* address) { return lines_of[&region_of(address) - regions]; }

// Calls visit(line, its bytes that the access covers).
template <class Visit>
void for_each_line(Line* lines, const void* address, uint64_t bytes, Visit visit) {
    if (lines == nullptr) return;
    const uint64_t begin = number(address) - region_of(address).address;
    for (uint64_t at = begin, end = begin + bytes; at < end;) {
        const uint64_t covered = std::min(end - at, kLineBytes - at % kLineBytes);
        Line& line = lines[at / kLineBytes];
        if (line.last_block != this_block()) {
            line = {0, line.own | line.others, this_block()};
        }
        if (std::exchange(line.barriers, cache.barriers) != cache.barriers) {
            line.loading = line.storing = 0;
        }
        visit(line, ~uint64_t{0} >> (kLineBytes - covered) << at % kLineBytes);
        at += covered;
    }
}

void mark_loading(Line* lines, const void* address, uint64_t bytes) {
    for_each_line(lines, address, bytes,
                  [](Line& line, uint64_t covered) { line.loading |= covered; });
}

Line* track_lines(const void* address) {
    const Region& region = region_of(address);
    Line*& lines = lines_of[&region - regions];
    if (lines != nullptr) return lines;
    tracked_regions.push_back(&region - regions);
    lines = static_cast<Line*>(std::calloc(region.usable / kLineBytes + 1, sizeof(Line)));
    if (lines == nullptr) throw std::bad_alloc();
    for (const Load& load : cache.untracked_loads) {
        if (&region_of(load.address) == &region) mark_loading(lines, load.address, load.bytes);
    }
    return lines;
}

// Most loads are from arrays that the launch never stores into, and listing those is faster.
void note_load(const void* address, uint64_t bytes) {
    if (lines_if_tracked(address) == nullptr && cache.untracked_loads.size() < kMostListedLoads) {
        cache.untracked_loads.push_back({address, bytes});
    } else {
        mark_loading(track_lines(address), address, bytes);
    }
}

void require_after(pipe_t pipe, const char* verb, const void* address, uint64_t bytes) {
    const std::vector<Transfer>& transfers = cache.transfers[pipe];
    for (auto at = transfers.rbegin(); at != transfers.rend() && !is_finished(pipe, at->time);
         ++at) {
        if (at->begin < number(address) + bytes && number(address) < at->end) {
            fail_unordered(verb, "global memory", pipe == PIPE_MTE2 ? "read" : "wrote", pipe);
        }
    }
}

// For an access to bytes that this block has stored past the cache.
void require_after_stores(const Line& line, const char* verb, const void* address, uint64_t bytes) {
    if (!is_finished(PIPE_S, line.scalar_store)) {
        fail_unordered(verb, "global memory", "wrote", PIPE_S);
    }
    require_after(PIPE_MTE3, verb, address, bytes);
    require_after(PIPE_FIX, verb, address, bytes);
}

void require_barrier(uint64_t under_way, const char* verb, const char* earlier) {
    if (under_way == 0) return;
    fail("%s %s global memory that scalar code %s, with no DataSyncBarrier between",
         instruction.name, verb, earlier);
}

[[noreturn]] void fail_race(const char* verb) {
    fail("%s %s bytes that another core stores in the same launch", instruction.name, verb);
}

// Scalar accesses past the cache may race, as when several cores raise one flag; copies may not.
const char* read_past_cache(const void* address, uint64_t bytes) {
    const char* const host = resolve(address, bytes, instruction.name);
    touch_global(address, Direction::read);
    for_each_line(lines_if_tracked(address), address, bytes, [&](Line& line, uint64_t covered) {
        if (instruction.pipe != PIPE_S && (line.others & covered)) fail_race("reads");
        require_barrier(line.storing & covered, "reads", "wrote");
        if (line.own & covered) require_after_stores(line, "reads", address, bytes);
    });
    return host;
}

char* write_past_cache(const void* address, uint64_t bytes) {
    char* const host = resolve(address, bytes, instruction.name);
    touch_global(address, Direction::write);
    require_after(PIPE_MTE2, "writes", address, bytes);
    for_each_line(track_lines(address), address, bytes, [&](Line& line, uint64_t covered) {
        if (instruction.pipe != PIPE_S && (line.others & covered)) fail_race("writes");
        require_barrier(line.storing & covered, "writes", "wrote");
        if (line.own & covered) require_after_stores(line, "writes", address, bytes);
        if (instruction.pipe == PIPE_S) {
            require_barrier(line.loading & covered, "writes", "read");
            line.scalar_store = instruction.time;
            line.storing |= covered;
        }
        line.own |= covered;
    });
    return host;
}

void note_transfer(const Global& tensor, int64_t offset, int64_t bytes, Use use) {
    const void* const address = tensor.address + offset;
    timing::burst(address, bytes, use, tensor.past_l2);
    cache.transfers[instruction.pipe].push_back(
        {number(address), number(address) + bytes, instruction.time});
    traffic.copied += bytes;
}

char* issue_scalar(Use use, bool cached, const void* address, uint32_t bytes) {
    const char* const name = use == Use::load ? "load" : "store";
    issue(name, PIPE_S);
    if ((number(address) & (bytes - 1)) != 0) fail_access(address, 0, bytes, name);
    char* const host = resolve(address, bytes, name);
    traffic.scalar += bytes;
    if (use == Use::load) note_load(address, bytes);
    timing::scalar_access(address, use, cached);
    return host;
}

}  // namespace

const char* read(const Global& tensor, int64_t offset, int64_t bytes) {
    const char* const host = read_past_cache(tensor.address + offset, bytes);
    note_transfer(tensor, offset, bytes, Use::load);
    return host;
}

char* write(const Global& tensor, int64_t offset, int64_t bytes) {
    char* const host = write_past_cache(tensor.address + offset, bytes);
    note_transfer(tensor, offset, bytes, Use::store);
    return host;
}

uint64_t load_uncached(const void* address, uint32_t bytes) {
    issue_scalar(Use::load, false, address, bytes);
    return load_word(read_past_cache(address, bytes), bytes);
}

void store_uncached(void* address, uint32_t bytes, uint64_t word) {
    issue_scalar(Use::store, false, address, bytes);
    store_word(write_past_cache(address, bytes), bytes, word);
}

uint64_t load_cached(const void* address, uint32_t bytes) {
    const char* const host = issue_scalar(Use::load, true, address, bytes);
    touch_global(address, Direction::read);
    for_each_line(lines_if_tracked(address), address, bytes, [&](Line& line, uint64_t covered) {
        if (line.others & covered) fail_race("reads");
        if (line.own & covered) {
            fail("a load through the cache may be stale: this core stored those bytes past it");
        }
    });
    return load_word(host, bytes);
}

void data_barrier() {
    ++cache.barriers;
    cache.untracked_loads.clear();
    timing::data_barrier();
}

void reset_global_history() {
    for (const size_t region : tracked_regions) {
        std::free(lines_of[region]);
        lines_of[region] = nullptr;
    }
    tracked_regions.clear();
}

void reset_cache() {
    cache.untracked_loads.clear();
    for (std::vector<Transfer>& transfers : cache.transfers) transfers.clear();
}

}  // namespace nps::sim
