#include "src/sim/runtime.h"

#include <list>
#include <mutex>
#include <new>
#include <utility>

#include "acl/acl.h"
#include "src/sim/memory.h"
#include "src/sim/turns.h"

namespace nps::sim {
namespace {

constexpr size_t kQueueDepth = 4096;

// Never destroyed: other threads may still call in while the process exits.
struct Runtime {
    std::mutex lock;
    Stream default_stream;
    std::list<Stream> streams;
    bool device_busy = false;
    int64_t calls_before_failure = -1;
};
Runtime& runtime = *new Runtime;

int record_error(const char* call, const Failure& failure) {
    HostThread& thread = host_thread();
    thread.last_error = failure.code;
    thread.message = call + (": " + failure.text);
    return failure.code;
}

Stream* stream_or_null(void* handle) {
    if (handle == nullptr) return &runtime.default_stream;
    for (Stream& stream : runtime.streams) {
        if (&stream == handle) return &stream;
    }
    return nullptr;
}

}  // namespace

void Stream::enqueue(std::function<void()> task) {
    if (tasks_.size() == kQueueDepth) drain();
    tasks_.push_back(std::move(task));
}

// The device finishes one stream's tasks before it starts on another's.
bool Stream::advance() {
    if (tasks_.empty()) return true;
    if (!runtime.device_busy) start_work([this] { run_tasks(); });
    runtime.device_busy = !take_turn();
    return tasks_.empty();
}

void Stream::drain() {
    while (!advance()) {
    }
}

// Later tasks run after a failure, as in the runtime's default mode.
void Stream::run_tasks() {
    for (; !tasks_.empty(); tasks_.pop_front()) {
        try {
            pause_if_due();
            tasks_.front()();
        } catch (Failure& failure) {
            if (!failure_) failure_ = std::move(failure);
        } catch (const std::bad_alloc&) {
            if (!failure_) failure_ = {ACL_ERROR_RT_MEMORY_ALLOCATION, "no host memory"};
        }
    }
}

void Stream::synchronize() {
    drain();
    if (failure_) throw *std::exchange(failure_, std::nullopt);
}

HostThread& host_thread() {
    thread_local HostThread thread;
    return thread;
}

void require_device() {
    if (!host_thread().has_device) {
        refuse(ACL_ERROR_RT_CONTEXT_NULL, "this thread has not called aclrtSetDevice");
    }
}

void* create_stream() { return &runtime.streams.emplace_back(); }

void destroy_stream(void* handle) {
    if (handle == nullptr)
        refuse(ACL_ERROR_INVALID_PARAM, "the default stream cannot be destroyed");
    find_stream(handle).drain();
    runtime.streams.remove_if([&](const Stream& stream) { return &stream == handle; });
}

Stream& find_stream(void* handle) {
    require_device();
    Stream* stream = stream_or_null(handle);
    if (stream == nullptr) refuse(ACL_ERROR_RT_STREAM_CONTEXT, "%p is no live stream", handle);
    return *stream;
}

void drain_quietly(void* handle) {
    const std::lock_guard guard(runtime.lock);
    if (Stream* found = stream_or_null(handle)) found->drain();
}

int acl_call(const char* name, const std::function<void()>& body) {
    const std::lock_guard guard(runtime.lock);
    try {
        if (runtime.calls_before_failure >= 0 && runtime.calls_before_failure-- == 0) {
            refuse(ACL_ERROR_RT_INTERNAL_ERROR, "injected failure");
        }
        body();
        return ACL_SUCCESS;
    } catch (const Failure& failure) {
        return record_error(name, failure);
    } catch (const std::bad_alloc&) {
        return record_error(name, {ACL_ERROR_RT_MEMORY_ALLOCATION, "no host memory"});
    }
}

}  // namespace nps::sim

using namespace nps::sim;

void nps_mark_block(void* block, size_t usable_bytes, void* stream) {
    const std::lock_guard guard(runtime.lock);
    if (Stream* found = stream_or_null(stream)) {
        found->enqueue([=] { limit_global(block, usable_bytes); });
    }
}

int64_t nps_sim_fail_after(int64_t calls) {
    const std::lock_guard guard(runtime.lock);
    return std::exchange(runtime.calls_before_failure, calls);
}

size_t nps_sim_bytes_in_use() {
    const std::lock_guard guard(runtime.lock);
    return global_bytes_in_use();
}
