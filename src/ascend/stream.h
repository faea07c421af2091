#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "src/ascend/ledger.h"
#include "src/ascend/runtime.h"

namespace nps {

// What a stream had been given at some moment.
struct Event {
    bool is_done() const;

    std::shared_ptr<void> handle;
    int stream = 0;
    Clock clock;
};

// A queue of device work, which host threads may share, with the fault word that its kernels set.
class Stream {
  public:
    // Told of what a wait has seen finish, which may be other streams' work too.
    using Settle = std::function<void(const Clock&)>;

    // A borrowed stream may be destroyed by its owner once our calls on it have returned. So each
    // of those ends with `mark`, and that event stands for the stream from then on.
    Stream(Ledger& ledger, Settle settle, int number, std::optional<aclrtStream> borrowed);

    int number() const { return number_; }
    bool is_borrowed() const { return !owned_; }
    aclrtStream handle() const { return handle_; }
    uint32_t* fault_word() const { return static_cast<uint32_t*>(fault_word_.get()); }

    // To be held while work is queued.
    using Lock = std::unique_lock<std::recursive_mutex>;
    Lock enter();

    // Waits only if it is large or `to` is not aligned. `from` is free for reuse afterwards.
    void upload(void* to, const void* from, size_t bytes);

    // These wait for all queued work, and throw what it found wrong. Ctrl-C ends the wait, but not
    // the work, which other results may depend on.
    void download(void* to, const void* from, size_t bytes);
    void synchronize() { download(nullptr, nullptr, 0); }

    // Waits too, but keeps any failure for the next of those. Returns what it waited for.
    Clock drain();

    // Waits for at most `patience`. True if drain() would now return at once.
    bool finishes_within(std::chrono::milliseconds patience);

    // Whether a kernel before some finished event has left a fault that no wait has collected.
    bool shows_fault() const;

    // An event after our work, and one after another library's work on this stream as well.
    Event mark();
    Event record();

    // Makes later work wait, on the device.
    void follow(const Event& event);

    // The same both ways, for a stream on which only another library queues work.
    void follow(aclrtStream other);
    void precede(aclrtStream other);

    // Brackets one kernel launch, which itself returns nothing; see NPS_LAUNCH.
    class Launch {
      public:
        Launch(Stream& stream, const char* name);
        void check() const;

      private:
        Lock lock_;
        const char* name_;
    };

  private:
    using Handle = std::unique_ptr<void, aclError (*)(void*)>;
    struct Inbox;

    template <class Ask, class Collect>
    Clock wait(Ask ask, Collect collect);
    bool collect_failure();
    void ask_for_fault();
    void clear_fault();
    Inbox& inbox() const { return *static_cast<Inbox*>(inbox_.get()); }

    Ledger& ledger_;
    const Settle settle_;
    const int number_;
    Handle owned_{nullptr, aclrtDestroyStream};
    aclrtStream handle_ = nullptr;
    Handle fault_word_{nullptr, aclrtFree};

    // Host memory that the copy engines reach by themselves. A copy with any other host memory
    // makes the host wait, so small transfers go through here.
    Handle inbox_{nullptr, aclrtFreeHost};
    Handle outbox_{nullptr, aclrtFreeHost};
    size_t outbox_used_ = 0;

    std::recursive_mutex mutex_;
    Event last_mark_;
};

}  // namespace nps
