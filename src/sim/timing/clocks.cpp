#include "src/sim/timing/clocks.h"

#include <utility>

#include "src/sim/counters.h"
#include "src/sim/failure.h"
#include "src/sim/timing/caches.h"

namespace nps::sim::timing {

uint64_t software_instructions;

namespace {

constexpr uint64_t kDeepestQueue = kQueueDepths[0];

struct Pipe {
    Range free;      // for the next instruction
    Range finished;  // all so far
    uint64_t issued;
    uintptr_t end_of_last_burst;
};

struct Current {
    const char* name;
    pipe_t pipe;
    Range start;
    Range least;
    Range work;
    bool has_cost;
    uint64_t on_chip_before;
};

Pipe pipes[kPipes];
Range starts[kPipes][kDeepestQueue];  // of each pipe's latest instructions
Range flags[kFlags];
Current current;
Range stores_arrive;
CoreCache cache;
BlockTime block;

Range& now = pipes[PIPE_S].free;

void spend(const Range& cycles) {
    now += cycles;
    block.busy[PIPE_S] += cycles.typical;
}

void pay_for_software() {
    if (software_instructions == 0) return;
    spend(costs.instruction * std::exchange(software_instructions, 0));
}

void require_cost() {
    if (!current.has_cost && traffic.on_chip != current.on_chip_before) {
        fail("the timing model has no cost for %s", current.name);
    }
}

void hold_until(pipe_t pipe, const Range& time) {
    const Range free = later(pipes[pipe].free, time);
    block.busy[pipe] += free.typical - pipes[pipe].free.typical;
    pipes[pipe].free = free;
}

void extend(const Range& work, const Range& latency) {
    current.work += work;
    hold_until(current.pipe, current.start + later(current.least, current.work));
    Pipe& pipe = pipes[current.pipe];
    pipe.finished = later(pipe.finished, pipe.free + latency);
}

Range all_finished() {
    Range last = now;
    for (const Pipe& pipe : pipes) last = later(last, pipe.finished);
    return last;
}

void load_line(const void* address) {
    ++block.scalar_requests;
    block.stalls_on_hbm += (costs.load_from_hbm - costs.load_from_l2) * read_l2(address, 1);
    spend(costs.load_from_l2);
}

uint64_t line_of(const void* address) { return reinterpret_cast<uintptr_t>(address) / kScalarLine; }

}  // namespace

void issue(const char* name, pipe_t to) {
    if (!active) return;
    require_cost();
    pay_for_software();
    current.name = name;
    current.pipe = to;
    current.has_cost = false;
    current.on_chip_before = traffic.on_chip;
    if (to == PIPE_S) return spend(costs.unseen);

    spend(costs.unseen + costs.set_up);
    Pipe& pipe = pipes[to];
    const auto started = [&](uint64_t ago) {
        return pipe.issued < ago ? Range{} : starts[to][(pipe.issued - ago) % kDeepestQueue];
    };
    now = later(now, {started(kQueueDepths[0]).low, started(kQueueDepths[1]).typical,
                      started(kQueueDepths[2]).high});
    current.start = pipe.free = later(pipe.free, now);
    starts[to][pipe.issued++ % kDeepestQueue] = current.start;
    current.least = costs.least_work;
    current.work = {};
    extend({}, {});
}

void occupy(const Range& work) {
    if (!active) return;
    current.has_cost = true;
    current.pipe == PIPE_S ? spend(work) : extend(work, costs.pipe_latency);
}

void burst(const void* address, uint64_t bytes, Use use, bool past_l2) {
    if (!active) return;
    const uintptr_t begin = reinterpret_cast<uintptr_t>(address);
    const uintptr_t last = std::exchange(pipes[current.pipe].end_of_last_burst, begin + bytes);
    if (!std::exchange(current.has_cost, true)) {
        current.least = begin == last ? costs.next_copy : costs.scattered_copy;
    }
    if (past_l2) bypass_l2(address, bytes);
    Range byte = costs.byte_out, latency = costs.copy_out;
    if (use == Use::load) {
        const Range missed = past_l2 ? exactly(1) : read_l2(address, bytes);
        byte = between(costs.byte_from_l2, costs.byte_from_hbm, missed);
        latency = between(costs.copy_from_l2, costs.copy_from_hbm, missed);
    } else if (!past_l2) {
        write_l2(address, bytes);
    }
    if (begin % kL2Line != 0) byte = byte * costs.misaligned;
    extend(later(costs.burst, byte * sector_bytes(address, bytes)), latency);
}

void scalar_access(const void* address, Use use, bool cached) {
    if (!active) return;
    if (use == Use::store) {
        write_l2(address, 1);
        stores_arrive = now + costs.store_arrival;
        spend(costs.uncached_store);
    } else if (cached && cache.hits(line_of(address))) {
        spend(costs.cache_hit);
    } else {
        load_line(address);
    }
}

void data_barrier() {
    if (!active) return;
    spend(costs.flag);
    hold_until(PIPE_S, stores_arrive);
}

void set_flag(pipe_t source, int flag) {
    if (!active) return;
    pay_for_software();
    spend(costs.flag);
    flags[flag] = later(now, pipes[source].finished) + costs.event;
}

void wait_flag(pipe_t target, int flag) {
    if (!active) return;
    pay_for_software();
    spend(costs.flag);
    Pipe& pipe = pipes[target];
    pipe.free = later(pipe.free, flags[flag]);
    pipe.finished = later(pipe.finished, flags[flag]);
}

void barrier(pipe_t pipe) {
    if (!active) return;
    pay_for_software();
    spend(costs.flag);
    if (pipe == PIPE_ALL) {
        now = all_finished() + costs.event;
    } else {
        hold_until(pipe, pipes[pipe].finished);
    }
}

void await_result() {
    if (active) now = later(now, pipes[current.pipe].finished);
}

void start_clocks() {
    std::fill_n(pipes, kPipes, Pipe{});
    current = {};
    stores_arrive = {};
    block = {};
    software_instructions = 0;
    cache.reset(kScalarCache / kScalarLine);
}

BlockTime stop_clocks() {
    require_cost();
    pay_for_software();
    block.cycles = all_finished();
    return block;
}

}  // namespace nps::sim::timing
