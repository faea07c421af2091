// What all ACL calls share: the lock, the calling thread's device and last error, and streams.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "src/backend/kernel_counts.h"
#include "src/sim/failure.h"

namespace nps::sim {

// Work runs as late as the chip could run it: when the host waits or asks, or the queue is full.
class Stream {
  public:
    void enqueue(std::function<void()> task);

    // Runs what is queued for one turn, and returns whether that finished it. A kernel's failure is
    // kept for synchronize().
    bool advance();

    // Advances to the end.
    void drain();

    // Drains, then throws the first failure since the last call.
    void synchronize();

  private:
    void run_tasks();

    std::deque<std::function<void()>> tasks_;  // the first may be running
    std::optional<Failure> failure_;
};

struct HostThread {
    bool has_device = false;
    int last_error = 0;
    std::string message;
};

HostThread& host_thread();
void require_device();

void* create_stream();
void destroy_stream(void* handle);

// Null is the default stream.
Stream& find_stream(void* handle);

// Drains a stream outside any ACL call.
void drain_quietly(void* handle);

// Runs one call under the model's lock. A Failure becomes the result and the thread's last error.
int acl_call(const char* name, const std::function<void()>& body);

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

__attribute__((visibility("default"))) size_t nps_sim_bytes_in_use();
}
