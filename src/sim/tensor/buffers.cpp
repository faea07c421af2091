#include "src/sim/tensor/buffers.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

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

using AscendC::TPosition;

constexpr int64_t kKib = 1024;
constexpr int64_t kLargestBuffer = 512 * kKib;
constexpr int kBuffers = static_cast<int>(Buffer::none);
constexpr const char* kBufferNames[] = {"UB", "L1", "L0A", "L0B", "L0C", "no buffer"};

// A history from an earlier run of a block counts as empty, which saves clearing them all.
struct History {
    uint64_t run;
    pipe_t writer;
    Time written;
    Time read[kPipes];
    Time vector_read_before;  // so that an instruction in place does not hide an earlier reader
};

alignas(64) char contents[kBuffers][kLargestBuffer];
History histories[kBuffers][kLargestBuffer / kBlockBytes];
uint64_t run = 0;

enum class Access { read, reread, write };

const char* name_of(Buffer buffer) { return kBufferNames[static_cast<int>(buffer)]; }

int64_t capacity_of(Buffer buffer) {
    const bool is_950 = chip().architecture == 3510;
    if (buffer == Buffer::ub) return chip().dynamic_ub_bytes;
    if (buffer == Buffer::l1) return is_950 ? 512 * kKib : 512 * kKib - 256;
    if (buffer == Buffer::l0c) return is_950 ? 256 * kKib : 128 * kKib;
    return 64 * kKib;
}

[[noreturn]] void fail_hazard(Access access, Buffer buffer, int64_t block, const char* earlier,
                              pipe_t pipe, Time time) {
    char place[48];
    std::snprintf(place, sizeof place, "%s at %" PRId64, name_of(buffer), block * kBlockBytes);
    const char* const verb = access == Access::write ? "writes" : "reads";
    if (pipe == instruction.pipe && time == instruction.time) {
        fail("%s %s %s after writing it: its operands overlap", instruction.name, verb, place);
    }
    fail_unordered(verb, place, earlier, pipe);
}

template <Access access>
void record(History& history, Buffer buffer, int64_t block) {
    const auto is_own = [](pipe_t pipe, Time time) {
        return pipe == instruction.pipe && time == instruction.time;
    };
    // The repeats of a vector instruction write in order; the parts of a copy do not.
    const bool may_follow_itself =
        access == Access::reread || (access == Access::write && instruction.pipe == PIPE_V);
    if (!is_finished(history.writer, history.written) &&
        !(may_follow_itself && is_own(history.writer, history.written))) {
        fail_hazard(access, buffer, block, "wrote", history.writer, history.written);
    }
    if (access != Access::write) {
        if (instruction.pipe == PIPE_V && history.read[PIPE_V] != instruction.time) {
            history.vector_read_before = history.read[PIPE_V];
        }
        history.read[instruction.pipe] = instruction.time;
        return;
    }
    for (int index = 0; index < kPipes; ++index) {
        const pipe_t pipe = static_cast<pipe_t>(index);
        Time time = history.read[pipe];
        if (is_own(pipe, time)) time = pipe == PIPE_V ? history.vector_read_before : 0;
        if (!is_finished(pipe, time)) fail_hazard(access, buffer, block, "read", pipe, time);
    }
    history.writer = instruction.pipe;
    history.written = instruction.time;
}

template <Access access>
char* touch(const Local& tensor, int64_t offset, int64_t bytes) {
    const Buffer buffer = buffer_at(tensor.position);
    const int64_t begin = tensor.begin + offset;
    if (offset < 0 || begin + bytes > tensor.end) {
        fail("%s leaves its tensor in %s: %" PRId64 " bytes at offset %" PRId64 " of %" PRId64,
             instruction.name, name_of(buffer), bytes, offset, tensor.end - tensor.begin);
    }
    char* const content = contents[static_cast<int>(buffer)];
    const int64_t end = bytes == 0 ? 0 : blocks_in(begin + bytes);
    for (int64_t block = begin / kBlockBytes; block < end; ++block) {
        History& history = histories[static_cast<int>(buffer)][block];
        if (history.run != run) {
            history = {run, PIPE_S, 0, {}, 0};
            std::memset(content + block * kBlockBytes, kPoison, kBlockBytes);
        }
        record<access>(history, buffer, block);
    }
    traffic.on_chip += bytes;
    return content + begin;
}

}  // namespace

void require_pipe(const char* user) {
    if (!live_pipe) fail("%s needs a TPipe", user);
}

Buffer buffer_at(TPosition position) {
    constexpr Buffer buffers[] = {Buffer::none, Buffer::l1, Buffer::l0a, Buffer::l1, Buffer::l0b,
                                  Buffer::l0c,  Buffer::ub, Buffer::ub,  Buffer::ub};
    return buffers[static_cast<int>(position)];
}

Local place_tensor(TPosition position, Scalar type, int64_t begin, int64_t bytes) {
    const Buffer buffer = buffer_at(position);
    if (buffer == Buffer::none) fail("a LocalTensor cannot be in global memory");
    use_unit(buffer == Buffer::ub ? Unit::vector : Unit::cube, name_of(buffer));
    if (begin % kBlockBytes != 0) {
        fail("a misaligned tensor: it starts at byte %" PRId64 " of %s", begin, name_of(buffer));
    }
    if (begin + bytes > capacity_of(buffer)) {
        fail("%s overflow: a tensor ends at byte %" PRId64 " of %" PRId64, name_of(buffer),
             begin + bytes, capacity_of(buffer));
    }
    return {position, type, begin, begin + bytes};
}

Local static_tensor(TPosition position, Scalar type, int64_t begin, int64_t count) {
    if (live_pipe) fail("a tensor at a fixed address cannot be mixed with a TPipe");
    return place_tensor(position, type, begin, count * width_of(type));
}

void require_operand(const char* role, const Local& tensor, Buffer buffer, int64_t alignment) {
    if (buffer_at(tensor.position) != buffer) {
        fail("%s needs its %s in %s, but it is in %s", instruction.name, role, name_of(buffer),
             name_of(buffer_at(tensor.position)));
    }
    if ((tensor.begin & (alignment - 1)) != 0) {
        fail("%s has a misaligned %s: byte %" PRId64 " of %s is no multiple of %" PRId64,
             instruction.name, role, tensor.begin, name_of(buffer), alignment);
    }
}

void require_apart(const Local& one, int64_t one_bytes, const Local& other, int64_t other_bytes) {
    if (one_bytes > 0 && other_bytes > 0 && one.begin < other.begin + other_bytes &&
        other.begin < one.begin + one_bytes) {
        fail("%s cannot work in place: its operands overlap", instruction.name);
    }
}

const char* read(const Local& tensor, int64_t offset, int64_t bytes) {
    return touch<Access::read>(tensor, offset, bytes);
}

const char* reread(const Local& tensor, int64_t offset, int64_t bytes) {
    return touch<Access::reread>(tensor, offset, bytes);
}

char* write(const Local& tensor, int64_t offset, int64_t bytes) {
    return touch<Access::write>(tensor, offset, bytes);
}

void reset_buffers() { ++run; }

uint64_t get_value(const Local& tensor, int64_t index) {
    const int64_t width = width_of(tensor.type);
    issue("GetValue", PIPE_S);
    timing::occupy(timing::costs.ub_load);
    require_operand("tensor", tensor, Buffer::ub, width);
    return load_word(read(tensor, index * width, width), width);
}

void set_value(const Local& tensor, int64_t index, uint64_t word) {
    const int64_t width = width_of(tensor.type);
    issue("SetValue", PIPE_S);
    timing::occupy(timing::costs.ub_store);
    require_operand("tensor", tensor, Buffer::ub, width);
    store_word(write(tensor, index * width, width), width, word);
}

}  // namespace nps::sim
