#include "src/ascend/stream.h"

#include <atomic>
#include <cstring>

#include "src/backend/current_call.h"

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

constexpr size_t kOutboxAlignment = 64;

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
    const auto lock = enter();
    const bool fits = bytes <= sizeof(Pinned::outbox) - outbox_used_;
    if (fits) {
        from = std::memcpy(pinned().outbox + outbox_used_, from, bytes);
        outbox_used_ += (bytes + kOutboxAlignment - 1) / kOutboxAlignment * kOutboxAlignment;
    }
    NPS_ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE, handle());
    count(&Trace::bytes_to_device, bytes);
    // `from` may be some other library's pinned memory, which the copy has not read yet.
    if (!fits) synchronize();
}

void Stream::download(void* to, const void* from, size_t bytes) {
    const auto lock = enter();
    const bool fits = bytes <= sizeof(Pinned::inbox);
    if (bytes > 0) {
        NPS_ACL(aclrtMemcpyAsync, fits ? pinned().inbox : to, bytes, from, bytes,
                ACL_MEMCPY_DEVICE_TO_HOST, handle());
    }
    drain();
    count(&Trace::bytes_to_host, bytes);
    if (const auto failure = unreported_.extract(thread_number())) throw failure.mapped();
    if (fits && bytes > 0) std::memcpy(to, pinned().inbox, bytes);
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
