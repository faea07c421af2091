// A queue is only buffers and flags: each step sets or waits for one, as the vendor's does.
#include "src/sim/tensor/api/queues.h"

#include <deque>
#include <exception>
#include <utility>
#include <vector>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/pipes.h"

namespace nps::sim {
namespace {

using AscendC::HardEvent;
using AscendC::TEventID;
using AscendC::TPosition;

constexpr int kMostBuffers = 64;
constexpr int kMostQueuedBuffers = 8;
constexpr TEventID kNoFlag = -1;

struct Slot {
    enum class State { free, held, queued };

    Local tensor;
    State state = State::free;
    TEventID flag = kNoFlag;
};

struct Queue {
    HardEvent filled;
    HardEvent emptied;
    size_t depth;
    std::vector<Slot> slots;
    std::deque<size_t> waiting;
    size_t next = 0;
};

struct Pipe {
    int64_t used_bytes = 0;
    int buffers = 0;
    std::vector<Queue> queues;
};

Pipe& pipe = *new Pipe;

Queue& find_queue(int32_t queue, const char* user) {
    if (static_cast<size_t>(queue) >= pipe.queues.size()) fail("%s before InitBuffer", user);
    return pipe.queues[queue];
}

Slot& held_slot(Queue& queue, const Local& tensor, const char* user) {
    for (Slot& slot : queue.slots) {
        if (slot.tensor.end == tensor.end && slot.state == Slot::State::held) return slot;
    }
    fail("%s of a tensor that the kernel does not hold from this queue", user);
}

void signal(Slot& slot, HardEvent event) {
    slot.flag = allocate_event(event);
    set_flag(event, slot.flag);
}

void await(Slot& slot, HardEvent event) {
    if (slot.flag == kNoFlag) return;
    wait_flag(event, slot.flag);
    release_event(event, slot.flag);
    slot.flag = kNoFlag;
}

}  // namespace

void open_pipe(AscendC::TPipe* owner) {
    if (live_pipe) fail("a kernel can have only one live TPipe");
    live_pipe = owner;
    AscendC::InitSocState();
}

void close_pipe() {
    live_pipe = nullptr;
    Pipe closed = std::exchange(pipe, {});
    if (std::uncaught_exceptions() > 0) return;
    for (Queue& queue : closed.queues) {
        for (Slot& slot : queue.slots) {
            if (slot.state == Slot::State::free) await(slot, queue.emptied);
        }
    }
    pipe_barrier(PIPE_ALL);
}

Local reserve_buffer(TPosition position, int64_t bytes) {
    if (buffer_at(position) != Buffer::ub) fail("the model's TPipe manages UB only");
    if (++pipe.buffers > kMostBuffers) fail("a TPipe has at most %d buffers", kMostBuffers);
    const Local buffer =
        place_tensor(position, Scalar::u8, pipe.used_bytes, blocks_in(bytes) * kBlockBytes);
    pipe.used_bytes = buffer.end;
    return buffer;
}

Local part_of_buffer(const Local& buffer, int64_t offset, int64_t bytes) {
    if (buffer.begin + offset + bytes > buffer.end) fail("GetWithOffset leaves its TBuf");
    return place_tensor(buffer.position, buffer.type, buffer.begin + offset, bytes);
}

TEventID fetch_event(HardEvent event) {
    if (allocated_ids(event) == UINT8_MAX) fail("the TPipe has handed out all 8 ids of an event");
    return __builtin_ctz(~allocated_ids(event));
}

TEventID allocate_event(HardEvent event) {
    const TEventID id = fetch_event(event);
    allocated_ids(event) |= 1 << id;
    return id;
}

void release_event(HardEvent event, TEventID id) {
    if (id < 0 || id > 7 || !(allocated_ids(event) >> id & 1)) {
        fail("ReleaseEventID of an id that is not allocated");
    }
    allocated_ids(event) &= ~(1 << id);
}

int32_t open_queue(TPosition position, int32_t depth, int32_t buffers, int64_t bytes) {
    if (position != TPosition::VECIN && position != TPosition::VECOUT) {
        fail("a TQue in UB must be at VECIN or VECOUT");
    }
    const bool inward = position == TPosition::VECIN;
    Queue queue{inward ? HardEvent::MTE2_V : HardEvent::V_MTE3,
                inward ? HardEvent::V_MTE2 : HardEvent::MTE3_V,
                static_cast<size_t>(depth),
                {},
                {}};
    int64_t at_position = buffers;
    for (const Queue& other : pipe.queues) {
        if (other.filled == queue.filled) at_position += other.slots.size();
    }
    if (at_position > kMostQueuedBuffers) {
        fail("the queues of one position have at most %d buffers", kMostQueuedBuffers);
    }
    for (int32_t i = 0; i < buffers; ++i) queue.slots.push_back({reserve_buffer(position, bytes)});
    pipe.queues.push_back(std::move(queue));
    return pipe.queues.size() - 1;
}

Local allocate_tensor(int32_t handle) {
    Queue& queue = find_queue(handle, "AllocTensor");
    for (size_t tried = 0; tried < queue.slots.size(); ++tried) {
        Slot& slot = queue.slots[queue.next++ % queue.slots.size()];
        if (slot.state != Slot::State::free) continue;
        await(slot, queue.emptied);
        slot.state = Slot::State::held;
        return slot.tensor;
    }
    fail("AllocTensor finds no free buffer in its queue");
}

void enqueue_tensor(int32_t handle, const Local& tensor) {
    Queue& queue = find_queue(handle, "EnQue");
    Slot& slot = held_slot(queue, tensor, "EnQue");
    if (queue.waiting.size() == queue.depth) fail("EnQue exceeds the depth of its queue");
    signal(slot, queue.filled);
    slot.state = Slot::State::queued;
    queue.waiting.push_back(&slot - queue.slots.data());
}

Local dequeue_tensor(int32_t handle) {
    Queue& queue = find_queue(handle, "DeQue");
    if (queue.waiting.empty()) fail("DeQue finds its queue empty");
    Slot& slot = queue.slots[queue.waiting.front()];
    queue.waiting.pop_front();
    await(slot, queue.filled);
    slot.state = Slot::State::held;
    return slot.tensor;
}

void free_tensor(int32_t handle, const Local& tensor) {
    Queue& queue = find_queue(handle, "FreeTensor");
    Slot& slot = held_slot(queue, tensor, "FreeTensor");
    signal(slot, queue.emptied);
    slot.state = Slot::State::free;
}

}  // namespace nps::sim

AscendC::TPipe* GetTPipePtr() {
    nps::sim::require_pipe("GetTPipePtr");
    return nps::sim::live_pipe;
}
