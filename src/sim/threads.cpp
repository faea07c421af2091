#include "src/sim/threads.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <string>
#include <utility>

#include "simt_api/asc_simt.h"
#include "src/sim/chip.h"
#include "src/sim/failure.h"
#include "src/sim/fiber.h"
#include "src/sim/memory.h"
#include "src/sim/order.h"
#include "src/sim/timing/warps.h"
#include "src/sim/turns.h"

namespace nps::sim {

Coordinates coordinates;

namespace {

constexpr uint32_t kMostThreads = 2048;
constexpr uint32_t kNoThread = UINT32_MAX;
constexpr uint64_t kPoisonWord = UINT64_MAX / 0xFF * kPoison;

bool same_site(Site a, Site b) {
    return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

// A thread borrows a fiber only while it waits: threads that never do all run on the same one.
class Scheduler {
  public:
    void run(uint32_t threads, void (*body)(void*), void* closure) {
        threads_ = threads;
        warps_ = (threads + kLanes - 1) / kLanes;
        body_ = body;
        closure_ = closure;
        at_barrier_ = 0;
        at_warp_call_ = 0;
        start_phase();
        enter(next_thread());
        switch_context(&scalar_code_, take_fiber());
        if (!failure_) return;
        std::fill_n(waiting_, threads_, nullptr);
        idle_count_ = fiber_count_ = 0;
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    uint32_t lane() const { return current_ % kLanes; }

    void wait_at_barrier(Site site) {
        if (at_barrier_++ == 0) barrier_site_ = site;
        if (!same_site(site, barrier_site_)) fail_divergent("barrier", site, barrier_site_);
        wait();
    }

    const Exchange& exchange(uint64_t value, Combine combine, Site site) {
        if (at_warp_call_ == 0) warp_site_ = site;
        if (!same_site(site, warp_site_)) fail_divergent("warp call", site, warp_site_);
        at_warp_call_ |= 1u << lane();
        offered_[lane()] = value;
        combine_ = combine;
        wait();
        return exchange_;
    }

  private:
    [[noreturn]] static void fail_divergent(const char* what, Site here, Site there) {
        fail("divergent %s: at %s:%d, while other threads wait at %s:%d", what, here.file,
             here.line, there.file, there.line);
    }

    // A phase lasts from one barrier to the next.
    void start_phase() {
        draw_order(warp_order_, warps_);
        const uint64_t bits = random_bits();
        lane_step_ = static_cast<uint32_t>(bits) | 1;
        lane_ = static_cast<uint32_t>(bits >> 32);
        warps_started_ = 0;
        ready_ = 0;
    }

    void start_warp() {
        first_of_warp_ = warp_order_[warps_started_++] * kLanes;
        ready_ = UINT32_MAX >> (kLanes - std::min(kLanes, threads_ - first_of_warp_));
    }

    void complete_warp_call() {
        ready_ = exchange_.active = std::exchange(at_warp_call_, 0);
        std::copy_n(offered_, kLanes, exchange_.values);
        for (uint32_t inactive = ~ready_; inactive != 0; inactive &= inactive - 1) {
            exchange_.values[__builtin_ctz(inactive)] = kPoisonWord;
        }
        if (combine_ != nullptr) exchange_.combined = combine_(exchange_);
    }

    void complete_barrier() {
        if (at_barrier_ != threads_) {
            fail("divergent barrier: %u of %u threads wait at %s:%d, and the others have returned",
                 at_barrier_, threads_, barrier_site_.file, barrier_site_.line);
        }
        at_barrier_ = 0;
        start_phase();
    }

    void time_stretch() const {
        timing::finish_stretch();
        if (at_warp_call_ != 0) return;
        timing::finish_warp();
        if (warps_started_ == warps_) timing::finish_phase();
    }

    // Returns false when every thread has returned.
    __attribute__((noinline)) bool refill_ready() {
        pause_if_due();
        if (timing::active && warps_started_ > 0) time_stretch();
        if (at_warp_call_ != 0) {
            complete_warp_call();
            return true;
        }
        if (warps_started_ == warps_) {
            if (at_barrier_ == 0) return false;
            complete_barrier();
        }
        start_warp();
        return true;
    }

    uint32_t next_thread() {
        if (ready_ == 0 && !refill_ready()) return kNoThread;
        // An odd step visits all 32 lanes.
        do {
            lane_ = (lane_ + lane_step_) % kLanes;
        } while ((ready_ >> lane_ & 1) == 0);
        ready_ &= ~(1u << lane_);
        return first_of_warp_ + lane_;
    }

    void enter(uint32_t thread) {
        if (timing::active) timing::finish_lane();
        current_ = thread;
        const dim3& size = coordinates.block_size;
        if (size.x == threads_) {
            coordinates.thread.x = thread;
        } else {
            coordinates.thread = {thread % size.x, thread / size.x % size.y,
                                  thread / size.x / size.y};
        }
    }

    Context take_fiber() {
        if (idle_count_ > 0) return idle_[--idle_count_];
        return start_context(kFirstThreadStack + fiber_count_++, fiber_main);
    }

    void wait() {
        const uint32_t self = current_;
        enter(next_thread());
        if (current_ == self) return;
        const Context next = std::exchange(waiting_[current_], nullptr);
        switch_context(&waiting_[self], next != nullptr ? next : take_fiber());
    }

    // A fiber that is taken from idle_ continues this loop with a thread that has yet to start.
    [[noreturn]] void serve_threads() {
        for (;;) {
            body_(closure_);
            const uint32_t thread = next_thread();
            Context next = scalar_code_;
            if (thread != kNoThread) {
                enter(thread);
                next = std::exchange(waiting_[thread], nullptr);
            }
            if (next != nullptr) switch_context(&idle_[idle_count_++], next);
        }
    }

    static void fiber_main();

    void (*body_)(void*);
    void* closure_;
    uint32_t threads_, warps_, current_;

    uint32_t warp_order_[kMostThreads / kLanes];
    uint32_t warps_started_, first_of_warp_;
    uint32_t ready_;  // the lanes of the running warp that can go on
    uint32_t lane_, lane_step_;

    uint32_t at_barrier_;    // a count of threads
    uint32_t at_warp_call_;  // a mask of lanes
    Site barrier_site_, warp_site_;
    Combine combine_;
    uint64_t offered_[kLanes];
    Exchange exchange_;

    Context scalar_code_;
    Context waiting_[kMostThreads];
    Context idle_[kMostThreads];
    uint32_t idle_count_, fiber_count_;
    std::exception_ptr failure_;
} scheduler;

// After a failure the other threads are abandoned where they wait; device code owns nothing.
void Scheduler::fiber_main() {
    try {
        scheduler.serve_threads();
    } catch (Failure& failure) {
        failure.text = "thread " + std::to_string(scheduler.current_) + ": " + failure.text;
        scheduler.failure_ = std::current_exception();
    } catch (const std::bad_alloc&) {
        scheduler.failure_ = std::current_exception();
    }
    Context abandoned;
    switch_context(&abandoned, scheduler.scalar_code_);
}

void require_threads() {
    if (!core.in_threads) fail("barriers and warp calls exist only inside SIMT functions");
}

}  // namespace

void run_threads(uint32_t x, uint32_t y, uint32_t z, void (*body)(void*), void* closure) {
    if (chip().architecture != 3510) fail("this chip lacks SIMT threads");
    if (core.in_threads) fail("asc_vf_call inside a SIMT function");
    const uint64_t threads = uint64_t{x} * y * z;
    if (threads == 0 || threads > kMostThreads || std::max({x, y, z}) > kMostThreads) {
        fail("a block takes 1 to %u threads, not %u x %u x %u", kMostThreads, x, y, z);
    }
    coordinates = {dim3(0, 0, 0), dim3(x, y, z), dim3(core.block, 0, 0), dim3(core.blocks)};
    core.in_threads = true;
    timing::start_threads();
    scheduler.run(threads, body, closure);
    timing::finish_threads();
    core.in_threads = false;
}

uint32_t current_lane() { return scheduler.lane(); }

void wait_at_barrier(Site site) {
    require_threads();
    scheduler.wait_at_barrier(site);
}

const Exchange& exchange(uint64_t value, Combine combine, Site site) {
    require_threads();
    return scheduler.exchange(value, combine, site);
}

}  // namespace nps::sim
