#include "src/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "src/backend/interrupt.h"

namespace nps {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to bridge the passes of one operation, which a wake-up would double in cost.
constexpr auto spin_time = std::chrono::microseconds(150);
constexpr auto interrupt_period = std::chrono::milliseconds(100);

std::atomic<int> configured_threads{1};

void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

template <class Condition>
bool spin_until(const Condition& condition) {
    const auto deadline = Clock::now() + spin_time;
    while (!condition()) {
        if (Clock::now() > deadline) return false;
        for (int i = 0; i < 8; ++i) relax();
    }
    return true;
}

thread_local Clock::time_point next_interrupt_check;
thread_local Lender lender;

// On a pool's helper, whether the job that it serves has failed.
thread_local const std::atomic<bool>* job_failed = nullptr;

// The caller works too, and waits for chunks, never for workers: a worker that the system is slow
// to schedule costs nothing unless it has claimed one.
class Pool {
  public:
    // False if another job has the pool.
    bool try_run(int64_t chunks, int workers, ChunkFunction function, const void* context) {
        if (busy_.exchange(true)) return false;
        grow(workers);
        keep_off_this_core(workers);
        post(chunks, workers, function, context);
        if (sleepers_ > 0) notify(work_ready_);

        while (run_one(0)) {
        }
        const auto finished = [this] { return unfinished_ == 0; };
        for (bool done = spin_until(finished); !done;) {
            attempt([] {});
            std::unique_lock lock(mutex_);
            done = job_done_.wait_for(lock, interrupt_period, finished);
        }
        const std::exception_ptr error = std::exchange(error_, nullptr);
        busy_ = false;
        if (error) std::rethrow_exception(error);
        return true;
    }

    // For a pool that has no threads of its own.
    void run_borrowed(int64_t chunks, int workers, ChunkFunction function, const void* context) {
        post(chunks, workers, function, context);
        const auto take_part = [](void* argument) {
            Pool& self = *static_cast<Pool*>(argument);
            const int worker = self.borrowed_++;
            while (self.run_one(worker)) {
            }
        };
        lender.run(workers, take_part, this, 0);
        if (error_) std::rethrow_exception(error_);
    }

  private:
    // One word, so that a claim and the right to make it are checked together.
    struct alignas(8) Ticket {
        uint32_t unclaimed;
        uint32_t workers;

        bool admits(int worker) const { return unclaimed > 0 && worker < int(workers); }
    };

    struct Helper {
        std::thread thread;
        int avoided_core = -1;
    };

    void post(int64_t chunks, int workers, ChunkFunction function, const void* context) {
        function_ = function;
        context_ = context;
        chunks_ = chunks;
        failed_ = false;
        unfinished_ = chunks;
        ticket_ = Ticket{static_cast<uint32_t>(chunks), static_cast<uint32_t>(workers)};
    }

    void grow(int workers) {
        try {
            helpers_.reserve(workers - 1);
            for (int worker = helpers_.size() + 1; worker < workers; ++worker)
                helpers_.push_back({std::thread(&Pool::serve, this, worker)});
        } catch (const std::exception&) {
            // The system has no more threads to give; those that exist take all the chunks.
        }
    }

    // Linux often wakes a thread on the waker's core although others are idle, above all in a
    // virtual machine, and leaves it there for longer than most jobs last.
    void keep_off_this_core(int workers) {
        const int core = sched_getcpu();
        cpu_set_t others;
        bool known = false;
        for (int i = 0; i < std::min<int>(workers - 1, helpers_.size()); ++i) {
            if (std::exchange(helpers_[i].avoided_core, core) == core) continue;
            if (!std::exchange(known, true)) {
                if (core < 0 || sched_getaffinity(0, sizeof others, &others) != 0) return;
                CPU_CLR(core, &others);
            }
            if (CPU_COUNT(&others) > 0)
                pthread_setaffinity_np(helpers_[i].thread.native_handle(), sizeof others, &others);
        }
    }

    void notify(std::condition_variable& condition) {
        {
            const std::lock_guard lock(mutex_);
        }
        condition.notify_all();
    }

    bool run_one(int worker) {
        Ticket seen = ticket_;
        do {
            if (!seen.admits(worker)) return false;
        } while (!ticket_.compare_exchange_weak(seen, {seen.unclaimed - 1, seen.workers}));
        attempt([&] { function_(context_, chunks_ - seen.unclaimed, worker); });
        if (--unfinished_ == 0 && worker != 0) notify(job_done_);
        return true;
    }

    template <class Step>
    void attempt(const Step& step) {
        if (failed_) return;
        try {
            check_interrupt();
            step();
        } catch (const Error& error) {
            fail(error.kind == ErrorKind::interrupt);
        } catch (...) {
            fail(false);
        }
    }

    // An interrupt outranks other errors, because its Python exception is already pending.
    void fail(bool overrides) {
        const std::lock_guard lock(mutex_);
        if (!failed_.exchange(true) || overrides) error_ = std::current_exception();
    }

    void serve(int worker) {
        job_failed = &failed_;
        const auto has_work = [&] { return ticket_.load().admits(worker); };
        while (true) {
            if (run_one(worker) || spin_until(has_work)) continue;
            std::unique_lock lock(mutex_);
            ++sleepers_;
            work_ready_.wait(lock, has_work);
            --sleepers_;
        }
    }

    std::atomic<bool> busy_{false};
    std::vector<Helper> helpers_;
    ChunkFunction function_ = nullptr;
    const void* context_ = nullptr;
    int64_t chunks_ = 0;
    std::exception_ptr error_;
    std::atomic<bool> failed_{false};
    std::atomic<int> sleepers_{0};
    std::atomic<int> borrowed_{0};
    alignas(64) std::atomic<Ticket> ticket_{Ticket{0, 0}};
    alignas(64) std::atomic<int64_t> unfinished_{0};
    std::mutex mutex_;
    std::condition_variable work_ready_;
    std::condition_variable job_done_;
};

// Never destroyed, as its threads outlive main. A forked child has none of them, so it starts anew.
Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
}();

}  // namespace

int thread_count() { return configured_threads; }

void set_thread_count(int count) { configured_threads = std::max(count, 1); }

void set_lender(Lender from) { lender = from; }

void check_interrupt() {
    if (job_failed && *job_failed) throw Error(ErrorKind::runtime, "another thread failed");
    if (Clock::now() < next_interrupt_check) return;
    run_signal_handlers();
    next_interrupt_check = Clock::now() + interrupt_period;
}

void run_chunks(int64_t chunks, int workers, ChunkFunction function, const void* context) {
    if (chunks == 1) return function(context, 0, 0);
    const bool shareable = workers > 1 && chunks > 1 && chunks <= INT32_MAX;
    if (shareable && workers <= lender.threads)
        return Pool().run_borrowed(chunks, workers, function, context);
    if (shareable && pool->try_run(chunks, workers, function, context)) return;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        check_interrupt();
        function(context, chunk, 0);
    }
}

}  // namespace nps
