#include "src/sim/tensor/pipes.h"

#include <algorithm>
#include <array>
#include <cinttypes>

#include "src/sim/chip.h"
#include "src/sim/failure.h"
#include "src/sim/timing/clocks.h"
#include "src/sim/turns.h"

namespace nps::sim {

Instruction instruction;

namespace {

constexpr int kEvents = kPipes * kPipes;
constexpr int kIds = 8;
constexpr int kFreeIds = 6;
constexpr const char* kPipeNames[kPipes] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};

using Clock = std::array<Time, kPipes>;

struct Pipes {
    Clock issued;
    std::array<Clock, kPipes> finished;
    std::array<uint8_t, kEvents> set_ids;
    Unit unit;
    bool initialised;
};

Pipes pipes;

// What each flag's SetFlag knew to be finished.
Clock carried[kEvents][kIds];

struct Flag {
    int event;
    int id;

    pipe_t source() const { return static_cast<pipe_t>(event / kPipes); }
    pipe_t target() const { return static_cast<pipe_t>(event % kPipes); }
    int number() const { return event * kIds + id; }
    bool is_set() const { return pipes.set_ids[event] >> id & 1; }

    [[noreturn]] void reject(const char* problem) const {
        fail("flag %s_%s %d %s", kPipeNames[source()], kPipeNames[target()], id, problem);
    }
};

void use_pipe(pipe_t pipe, const char* user) {
    if (core.in_threads) fail("%s exists only outside SIMT functions", user);
    if (pipe == PIPE_V || pipe == PIPE_MTE3) use_unit(Unit::vector, user);
    if (pipe == PIPE_M || pipe == PIPE_MTE1 || pipe == PIPE_FIX) use_unit(Unit::cube, user);
}

Flag find_flag(AscendC::HardEvent event, int32_t id, const char* user) {
    const Flag flag{static_cast<int>(event), id};
    if (id < 0 || id >= kIds) flag.reject("is out of range: ids run from 0 to 7");
    if (id >= kFreeIds) flag.reject("is reserved");
    use_pipe(flag.source(), user);
    use_pipe(flag.target(), user);
    if (flag.source() == PIPE_S || flag.target() == PIPE_S) use_unit(Unit::vector, user);
    return flag;
}

void advance(Clock& clock, const Clock& to) {
    for (int pipe = 0; pipe < kPipes; ++pipe) clock[pipe] = std::max(clock[pipe], to[pipe]);
}

}  // namespace

Unit unit_in_use() { return pipes.unit; }

void use_unit(Unit unit, const char* user) {
    if (pipes.unit != unit && pipes.unit != Unit::unknown) {
        fail("%s needs a %s core, which this kernel is not on", user,
             unit == Unit::cube ? "Cube" : "vector");
    }
    pipes.unit = unit;
}

void issue(const char* name, pipe_t pipe) {
    pause_if_due();
    if (pipe != PIPE_S) {
        if (!pipes.initialised) fail("%s before InitSocState() or a TPipe", name);
        use_pipe(pipe, name);
    }
    instruction = {name, pipe, ++pipes.issued[pipe], pipes.finished[pipe].data()};
    timing::issue(name, pipe);
}

void fail_unordered(const char* verb, const char* place, const char* earlier, pipe_t pipe) {
    const char* const own = kPipeNames[instruction.pipe];
    if (pipe == instruction.pipe) {
        fail("%s %s %s that an earlier instruction %s, with no PipeBarrier<PIPE_%s> between",
             instruction.name, verb, place, earlier, own);
    }
    fail("%s %s %s that pipe %s %s, with no %s_%s event between", instruction.name, verb, place,
         kPipeNames[pipe], earlier, kPipeNames[pipe], own);
}

void require_range(const char* parameter, int64_t value, int64_t least, int64_t most) {
    if (value >= least && value <= most) return;
    fail("%s takes %s from %" PRId64 " to %" PRId64 ", not %" PRId64, instruction.name, parameter,
         least, most, value);
}

void require_modelled(bool modelled, const char* feature) {
    if (!modelled) fail("the model has no %s with %s", instruction.name, feature);
}

void set_flag(AscendC::HardEvent event, int32_t id) {
    const Flag flag = find_flag(event, id, "SetFlag");
    if (flag.is_set()) flag.reject("is set twice with no WaitFlag between");
    pipes.set_ids[flag.event] |= 1 << id;
    timing::set_flag(flag.source(), flag.number());
    Clock& clock = carried[flag.event][id];
    clock = pipes.finished[flag.source()];
    clock[flag.source()] = pipes.issued[flag.source()];
}

void wait_flag(AscendC::HardEvent event, int32_t id) {
    const Flag flag = find_flag(event, id, "WaitFlag");
    if (!flag.is_set()) flag.reject("is waited for but not set");
    pipes.set_ids[flag.event] &= ~(1 << id);
    timing::wait_flag(flag.target(), flag.number());
    // The scalar pipe issues every instruction, so when it waits, all later ones do.
    for (int pipe = 0; pipe < kPipes; ++pipe) {
        if (pipe == flag.target() || flag.target() == PIPE_S) {
            advance(pipes.finished[pipe], carried[flag.event][id]);
        }
    }
}

void pipe_barrier(pipe_t pipe) {
    if (pipe == PIPE_S) fail("PipeBarrier<PIPE_S> is not allowed");
    timing::barrier(pipe);
    if (pipe == PIPE_ALL) {
        pipes.finished.fill(pipes.issued);
    } else {
        use_pipe(pipe, "PipeBarrier");
        pipes.finished[pipe][pipe] = pipes.issued[pipe];
    }
}

void order_own_pipe() { pipes.finished[instruction.pipe][instruction.pipe] = instruction.time; }

void reset_pipes() { pipes = {}; }

void check_pipes_idle() {
    for (int event = 0; event < kEvents; ++event) {
        if (pipes.set_ids[event] == 0) continue;
        Flag{event, __builtin_ctz(pipes.set_ids[event])}.reject("is still set as the kernel ends");
    }
    for (int pipe = PIPE_S + 1; pipe < kPipes; ++pipe) {
        if (pipes.finished[PIPE_S][pipe] == pipes.issued[pipe]) continue;
        fail("the kernel ends while pipe %s is busy; end it with PipeBarrier<PIPE_ALL>",
             kPipeNames[pipe]);
    }
}

}  // namespace nps::sim

void AscendC::InitSocState() { nps::sim::pipes.initialised = true; }
