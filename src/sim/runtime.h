// What all ACL calls share: the lock, the cards, and the calling thread's context and last error.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "src/backend/kernel_counts.h"
#include "src/sim/failure.h"
#include "src/sim/streams.h"

namespace nps::sim {

// A card's default context. A reset ends it for good, and the next aclrtSetDevice makes another.
struct CardContext {
    int card;
    Stream& default_stream;
    int references = 0;  // none once it has ended
};

struct HostThread {
    CardContext* context = nullptr;
    int last_error = 0;
    std::string message;
};

HostThread& host_thread();
CardContext& current_context();

// CANN 8.5 and 9.0 use a handle without checking it. A caller that expects nothing worse than an
// error code may well ignore that, so this also writes to the standard error.
[[noreturn]] void refuse_dead_handle(const char* kind, void* handle);

// A live stream of the current context. Null is the default stream.
Stream& find_stream(void* handle);

// Drains a stream outside any ACL call. The host learns nothing from that.
void drain_quietly(void* handle);

// Runs one call under the model's lock. A Failure becomes the result and the thread's last error.
int acl_call(const char* name, const std::function<void()>& body);

// Counts a call that cannot fail.
void count_call(const char* name);

}  // namespace nps::sim

// What the model offers beyond ACL.
extern "C" {

// See src/ascend/allocator.cpp.
void nps_mark_block(void* block, size_t usable_bytes, void* stream);

// See src/ascend/stream.cpp.
void nps_last_launch(std::shared_ptr<nps::CountSource>* source);

// Makes the call that follows `calls` more ACL calls and launches fail, and returns what was left
// of the last countdown. A negative count disarms.
__attribute__((visibility("default"))) int64_t nps_sim_fail_after(int64_t calls);

// How often the ACL function of that name has been called.
__attribute__((visibility("default"))) int64_t nps_sim_calls(const char* name);

__attribute__((visibility("default"))) size_t nps_sim_bytes_in_use();
}
