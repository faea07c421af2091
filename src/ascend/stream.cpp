#include "src/ascend/stream.h"

#include <atomic>
#include <cstring>
#include <thread>

#include "src/backend/current_call.h"
#include "src/backend/interrupt.h"

// A simulator defines this to offer the counts of the thread's last launch. CANN does not.
extern "C" __attribute__((weak)) void nps_last_launch(std::shared_ptr<nps::CountSource>* source);

namespace nps {

// Host memory that the copy engines reach by themselves. A copy with any other host memory makes
// the host wait, so small transfers go through here.
struct Stream::Pinned {
    alignas(64) Fault fault;
    alignas(64) char inbox[4096];
    char outbox[1 << 20];
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kOutboxAlignment = 64;
// A shorter wait would be lengthened noticeably by a nap.
constexpr auto kSpinTime = std::chrono::milliseconds(3);
constexpr auto kNap = std::chrono::microseconds(100);
constexpr auto kInterruptPeriod = std::chrono::milliseconds(50);

// Unlike std::thread::id, never given to a second thread.
uint64_t thread_number() {
    static std::atomic<uint64_t> threads{0};
    thread_local const uint64_t number = threads++;
    return number;
}

void count(int64_t Trace::* counter, int64_t amount) {
    if (Trace* trace = current_trace()) trace->*counter += amount;
}

}  // namespace

Stream::Stream() {
    void* created = nullptr;
    NPS_ACL(aclrtCreateStream, &created);
    handle_.reset(created);
    NPS_ACL(aclrtMalloc, &created, sizeof(Fault), ACL_MEM_MALLOC_HUGE_FIRST);
    fault_word_.reset(created);
    NPS_ACL(aclrtMallocHost, &created, sizeof(Pinned));
    pinned_.reset(created);
    zero(fault_word(), sizeof(Fault));
}

std::unique_lock<std::recursive_mutex> Stream::enter() {
    std::unique_lock lock(mutex_);
    threads_with_work_.insert(thread_number());
    return lock;
}

// No call that blocks can be interrupted, so the host makes one only on an idle stream.
std::unique_lock<std::recursive_mutex> Stream::enter_when_idle() {
    auto lock = enter();
    while (!finishes_within(kInterruptPeriod)) {
        lock.unlock();
        run_signal_handlers();
        std::this_thread::sleep_for(kNap);
        lock = enter();
    }
    return lock;
}

// It polls, because the runtime logs a wait that times out as a failure of the device.
bool Stream::finishes_within(std::chrono::milliseconds patience) {
    const auto lock = enter();
    const auto start = Clock::now();
    for (;;) {
        aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
        try {
            NPS_ACL(aclrtStreamQuery, handle(), &status);
        } catch (const Error& error) {
            unreported_.emplace(thread_number(), error);
            return true;
        }
        if (status == ACL_STREAM_STATUS_COMPLETE) return true;
        const auto waited = Clock::now() - start;
        if (waited >= patience) return false;
        if (waited >= kSpinTime) std::this_thread::sleep_for(kNap);
    }
}

void Stream::zero(void* to, size_t bytes) {
    if (bytes == 0) return;
    const auto lock = enter();
    NPS_ACL(aclrtMemsetAsync, to, bytes, 0, bytes, handle());
}

void Stream::copy(void* to, const void* from, size_t bytes) {
    if (bytes == 0) return;
    const auto lock = enter();
    NPS_ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, handle());
}

void Stream::upload(void* to, const void* from, size_t bytes) {
    if (bytes == 0) return;
    auto lock = enter();
    const bool fits = bytes <= sizeof(Pinned::outbox) - outbox_used_;
    if (fits) {
        from = std::memcpy(pinned().outbox + outbox_used_, from, bytes);
        outbox_used_ += (bytes + kOutboxAlignment - 1) / kOutboxAlignment * kOutboxAlignment;
    } else {
        lock.unlock();
        lock = enter_when_idle();
    }
    NPS_ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE, handle());
    count(&Trace::bytes_to_device, bytes);
    // `from` may be some other library's pinned memory, which the copy has not read yet.
    if (!fits) drain_and_report();
}

void Stream::download(void* to, const void* from, size_t bytes) {
    const auto lock = enter_when_idle();
    const bool fits = bytes <= sizeof(Pinned::inbox);
    if (bytes > 0) {
        NPS_ACL(aclrtMemcpyAsync, fits ? pinned().inbox : to, bytes, from, bytes,
                ACL_MEMCPY_DEVICE_TO_HOST, handle());
    }
    count(&Trace::bytes_to_host, bytes);
    drain_and_report();
    if (fits && bytes > 0) std::memcpy(to, pinned().inbox, bytes);
}

void Stream::drain_and_report() {
    drain();
    if (const auto failure = unreported_.extract(thread_number())) throw failure.mapped();
}

bool Stream::drain() {
    const auto lock = enter();
    count(&Trace::syncs, 1);
    bool sound = true;
    try {
        wait_and_read_fault();
    } catch (const Error& error) {
        sound = false;
        for (const uint64_t thread : threads_with_work_) unreported_.emplace(thread, error);
        // Should this fail too, the fault is merely reported again.
        aclrtMemsetAsync(fault_word(), sizeof(Fault), 0, sizeof(Fault), handle());
        forget_acl_error();
    }
    threads_with_work_.clear();
    return sound;
}

void Stream::wait_and_read_fault() {
    NPS_ACL(aclrtMemcpyAsync, &pinned().fault, sizeof(Fault), fault_word(), sizeof(Fault),
            ACL_MEMCPY_DEVICE_TO_HOST, handle());
    NPS_ACL(aclrtSynchronizeStream, handle());
    outbox_used_ = 0;
    raise_if(pinned().fault);
}

Stream::Launch::Launch(Stream& stream, const char* name) : lock_(stream.enter()), name_(name) {
    record_kernel(name);
    forget_acl_error();
}

void Stream::Launch::check() const {
    check_acl(name_, aclrtGetLastError(ACL_RT_THREAD_LEVEL));
    Trace* const trace = current_trace();
    if (trace != nullptr && nps_last_launch != nullptr)
        nps_last_launch(&trace->kernels.back().counts);
}

}  // namespace nps
