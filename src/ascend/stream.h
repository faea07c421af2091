#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "src/ascend/runtime.h"

namespace nps {

// A queue of device work, shared by all host threads, with the fault word that its kernels set.
class Stream {
  public:
    Stream();

    aclrtStream handle() const { return handle_.get(); }
    uint32_t* fault_word() const { return static_cast<uint32_t*>(fault_word_.get()); }

    // These return at once, except for a large upload. `from` is free for reuse afterwards.
    void zero(void* to, size_t bytes);
    void copy(void* to, const void* from, size_t bytes);
    void upload(void* to, const void* from, size_t bytes);

    // These wait for all queued work, and throw what it found wrong. Ctrl-C ends the wait, but not
    // the work, which other results may depend on.
    void download(void* to, const void* from, size_t bytes);
    void synchronize() { download(nullptr, nullptr, 0); }

    // Waits too, but keeps any failure for the next of those. False if there was one.
    bool drain();

    // Waits for at most `patience`. True if drain() would now return at once.
    bool finishes_within(std::chrono::milliseconds patience);

    // Brackets one kernel launch, which itself returns nothing; see NPS_LAUNCH.
    class Launch {
      public:
        Launch(Stream& stream, const char* name);
        void check() const;

      private:
        std::unique_lock<std::recursive_mutex> lock_;
        const char* name_;
    };

  private:
    using Handle = std::unique_ptr<void, aclError (*)(void*)>;
    struct Pinned;

    std::unique_lock<std::recursive_mutex> enter();
    std::unique_lock<std::recursive_mutex> enter_when_idle();
    void drain_and_report();
    void wait_and_read_fault();
    Pinned& pinned() const { return *static_cast<Pinned*>(pinned_.get()); }

    Handle handle_{nullptr, aclrtDestroyStream};
    Handle fault_word_{nullptr, aclrtFree};
    Handle pinned_{nullptr, aclrtFreeHost};
    size_t outbox_used_ = 0;

    // The fault word does not say whose work failed. So that no thread takes a wrong result for a
    // right one, each that queued work since the last wait gets the error at its own next wait.
    std::recursive_mutex mutex_;
    std::set<uint64_t> threads_with_work_;
    std::map<uint64_t, Error> unreported_;
};

}  // namespace nps
