#include "src/ascend/stream.h"

#include <cstring>

#include "src/ascend/polling.h"

// A simulator defines this to offer the counts of the thread's last launch. CANN does not.
extern "C" __attribute__((weak)) void nps_last_launch(std::shared_ptr<nps::CountSource>* source);

namespace nps {
namespace {

// Up to CANN 9.0, both addresses of a queued copy must be multiples of this.
constexpr size_t kCopyAlignment = 64;
constexpr size_t kOutboxBytes = 1 << 20;

size_t misalignment(const void* address) {
    return reinterpret_cast<uintptr_t>(address) % kCopyAlignment;
}

void* pinned_memory(size_t bytes) {
    void* memory = nullptr;
    NPS_ACL(aclrtMallocHost, &memory, bytes);
    return memory;
}

// The runtime lets an event be destroyed while work still waits for it.
std::shared_ptr<void> event_on(aclrtStream stream) {
    aclrtEvent created = nullptr;
    NPS_ACL(aclrtCreateEventExWithFlag, &created, ACL_EVENT_SYNC);
    const std::shared_ptr<void> event(created, [](aclrtEvent event) {
        if (may_clean_up() && aclrtDestroyEvent(event) != ACL_SUCCESS) forget_acl_error();
    });
    NPS_ACL(aclrtRecordEvent, created, stream);
    return event;
}

}  // namespace

struct Stream::Inbox {
    alignas(kCopyAlignment) Fault fault;
    alignas(kCopyAlignment) char bytes[4096 + kCopyAlignment];
};

bool Event::is_done() const {
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
    NPS_ACL(aclrtQueryEventStatus, handle.get(), &status);
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

Stream::Stream(Ledger& ledger, Settle settle, int number, std::optional<aclrtStream> borrowed)
    : ledger_(ledger), settle_(std::move(settle)), number_(number) {
    if (borrowed) {
        handle_ = *borrowed;
        last_mark_ = {event_on(handle_), number_, {}};
    } else {
        NPS_ACL(aclrtCreateStream, &handle_);
        owned_.reset(handle_);
    }
    void* word = nullptr;
    NPS_ACL(aclrtMalloc, &word, sizeof(Fault), ACL_MEM_MALLOC_HUGE_FIRST);
    fault_word_.reset(word);
    inbox_.reset(pinned_memory(sizeof(Inbox)));
    clear_fault();
}

Stream::Lock Stream::enter() {
    Lock lock(mutex_);
    ledger_.add_work(number_);
    return lock;
}

bool Stream::finishes_within(std::chrono::milliseconds patience) {
    const Lock lock(mutex_);
    if (is_borrowed()) return poll(patience, [event = mark()] { return event.is_done(); });
    return poll(patience, [&] {
        aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
        NPS_ACL(aclrtStreamQuery, handle_, &status);
        return status == ACL_STREAM_STATUS_COMPLETE;
    });
}

// `ask` queues copies to the inbox, and `collect` runs on the idle stream before anyone else can
// use it. No call that blocks can be interrupted, so the host makes one only on an idle stream.
template <class Ask, class Collect>
Clock Stream::wait(Ask ask, Collect collect) {
    Lock lock(mutex_);
    const auto ask_for_all = [&] {
        ask();
        is_borrowed() ? void(mark()) : ask_for_fault();
    };
    ask_for_all();
    if (!finishes_within(kInterruptPeriod)) {
        do {
            lock.unlock();
            pause_for_signals();
            lock.lock();
        } while (!finishes_within(kInterruptPeriod));
        // Other threads may have queued more, and used the inbox.
        ask_for_all();
    }
    count(&Trace::syncs, 1);
    const bool finished = collect_failure();
    const Clock clock = ledger_.now(number_);
    collect();
    lock.unlock();
    if (finished) settle_(clock);
    return clock;
}

// Blocks, and hands what went wrong to the ledger. False if the work may not have finished.
bool Stream::collect_failure() {
    std::optional<Error> failure = take_launch_failure();
    bool finished = false;
    try {
        if (is_borrowed()) {
            NPS_ACL(aclrtSynchronizeEvent, last_mark_.handle.get());
        } else {
            NPS_ACL(aclrtSynchronizeStream, handle_);
        }
        finished = true;
        outbox_used_ = 0;
        raise_if(inbox().fault);
    } catch (const Error& error) {
        if (!failure) failure = error;
    }
    if (failure) ledger_.fail(number_, *failure);
    if (shows_fault()) clear_fault();
    return finished;
}

void Stream::ask_for_fault() {
    NPS_ACL(aclrtMemcpyAsync, &inbox().fault, sizeof(Fault), fault_word(), sizeof(Fault),
            ACL_MEMCPY_DEVICE_TO_HOST, handle_);
}

bool Stream::shows_fault() const {
    return *static_cast<const volatile Fault*>(&inbox().fault) != Fault::none;
}

void Stream::clear_fault() {
    inbox().fault = Fault::none;
    NPS_ACL(aclrtMemcpy, fault_word(), sizeof(Fault), &inbox().fault, sizeof(Fault),
            ACL_MEMCPY_HOST_TO_DEVICE);
}

Clock Stream::drain() {
    return wait([] {}, [] {});
}

void Stream::upload(void* to, const void* from, size_t bytes) {
    if (bytes == 0) return;
    count(&Trace::bytes_to_device, bytes);
    Lock lock = enter();
    if (bytes <= kOutboxBytes - outbox_used_ && misalignment(to) == 0) {
        if (!outbox_) outbox_.reset(pinned_memory(kOutboxBytes));
        from = std::memcpy(static_cast<char*>(outbox_.get()) + outbox_used_, from, bytes);
        outbox_used_ += (bytes + kCopyAlignment - 1) / kCopyAlignment * kCopyAlignment;
        NPS_ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE, handle_);
        return;
    }
    lock.unlock();
    const auto copy = [&] {
        NPS_ACL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    };
    ledger_.report(wait([] {}, copy));
}

void Stream::download(void* to, const void* from, size_t bytes) {
    count(&Trace::bytes_to_host, bytes);
    // An allocation starts on a boundary, so the bytes before `from` are its own.
    const size_t lead = misalignment(from);
    const bool fits = lead + bytes <= sizeof(Inbox::bytes);
    const auto ask = [&] {
        const Lock lock = enter();
        if (bytes == 0 || !fits) return;
        NPS_ACL(aclrtMemcpyAsync, inbox().bytes, sizeof(Inbox::bytes),
                static_cast<const char*>(from) - lead, lead + bytes, ACL_MEMCPY_DEVICE_TO_HOST,
                handle_);
    };
    const auto collect = [&] {
        if (!fits) {
            NPS_ACL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
        } else if (bytes > 0) {
            std::memcpy(to, inbox().bytes + lead, bytes);
        }
    };
    ledger_.report(wait(ask, collect));
}

// The fault word goes ahead of the event, so that whoever waits behind it can see a fault.
Event Stream::mark() {
    const Lock lock(mutex_);
    Clock clock = ledger_.now(number_);
    if (!last_mark_.handle || last_mark_.clock[number_] != clock[number_]) {
        ask_for_fault();
        last_mark_ = {event_on(handle_), number_, std::move(clock)};
    }
    return last_mark_;
}

Event Stream::record() {
    const Lock lock = enter();
    return mark();
}

void Stream::follow(const Event& event) {
    const Lock lock = enter();
    NPS_ACL(aclrtStreamWaitEvent, handle_, event.handle.get());
    ledger_.follow(number_, event.clock);
}

void Stream::follow(aclrtStream other) {
    if (other != handle_) follow(Event{event_on(other), number_, {}});
}

// The other library goes on from here. A failure that it handles must not be taken for a launch's.
void Stream::precede(aclrtStream other) {
    collect_launch_failure();
    if (other != handle_) NPS_ACL(aclrtStreamWaitEvent, other, event_on(handle_).get());
}

Stream::Launch::Launch(Stream& stream, const char* name) : lock_(stream.enter()), name_(name) {
    record_kernel(name);
    before_launch();
}

void Stream::Launch::check() const {
    after_launch(name_);
    Trace* const trace = current_trace();
    if (trace != nullptr && nps_last_launch != nullptr)
        nps_last_launch(&trace->kernels.back().counts);
}

}  // namespace nps
