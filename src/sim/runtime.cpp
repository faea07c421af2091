#include "src/sim/runtime.h"

#include <cstdio>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "acl/acl.h"
#include "src/sim/memory.h"
#include "src/sim/timing/caches.h"

namespace nps::sim {
namespace {

// Never destroyed: other threads may still call in while the process exits.
struct Runtime {
    std::mutex lock;
    int64_t calls_before_failure = -1;
    std::map<std::string, int64_t, std::less<>> calls;
    uint64_t marks = 0;
};
Runtime& runtime = *new Runtime;

int record_error(const char* call, const Failure& failure) {
    HostThread& thread = host_thread();
    thread.last_error = failure.code;
    thread.message = call + (": " + failure.text);
    return failure.code;
}

}  // namespace

HostThread& host_thread() {
    thread_local HostThread thread;
    return thread;
}

CardContext& current_context() {
    CardContext* const context = host_thread().context;
    if (context == nullptr || context->references == 0) {
        refuse(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context");
    }
    return *context;
}

void refuse_dead_handle(const char* kind, void* handle) {
    std::fprintf(stderr, "simulator: use of the dead %s %p, which may crash on a card\n", kind,
                 handle);
    refuse(ACL_ERROR_RT_INVALID_HANDLE, "%p is no live %s", handle, kind);
}

Stream& find_stream(void* handle) {
    const CardContext& context = current_context();
    Stream* const stream = handle == nullptr ? &context.default_stream : Stream::at(handle);
    if (stream == nullptr || !stream->is_live()) refuse_dead_handle("stream", handle);
    if (stream->card() != context.card) {
        refuse(ACL_ERROR_RT_STREAM_CONTEXT,
               "the stream is of device %d, but the thread's context is of device %d",
               stream->card(), context.card);
    }
    return *stream;
}

void drain_quietly(void* handle) {
    const std::lock_guard guard(runtime.lock);
    if (Stream* found = Stream::at(handle)) found->now().reach();
}

int acl_call(const char* name, const std::function<void()>& body) {
    const std::lock_guard guard(runtime.lock);
    try {
        ++runtime.calls[name];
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

void count_call(const char* name) {
    const std::lock_guard guard(runtime.lock);
    ++runtime.calls[name];
}

}  // namespace nps::sim

using namespace nps::sim;

void nps_mark_block(void* block, size_t usable_bytes, void* stream) {
    const std::lock_guard guard(runtime.lock);
    Stream* found = Stream::at(stream);
    if (stream == nullptr && usable_bytes > 0) found = &current_context().default_stream;
    if (found == nullptr || !found->is_live()) return;
    found->enqueue([=, turn = ++runtime.marks] {
        limit_global(block, usable_bytes, turn);
        if (usable_bytes > 0) timing::forget_lines(block);
    });
}

int64_t nps_sim_fail_after(int64_t calls) {
    const std::lock_guard guard(runtime.lock);
    return std::exchange(runtime.calls_before_failure, calls);
}

int64_t nps_sim_calls(const char* name) {
    const std::lock_guard guard(runtime.lock);
    return runtime.calls[name];
}

size_t nps_sim_bytes_in_use() {
    const std::lock_guard guard(runtime.lock);
    size_t bytes = 0;
    for (int card = 0; card < kCards; ++card) bytes += global_bytes_in_use(card);
    return bytes;
}
