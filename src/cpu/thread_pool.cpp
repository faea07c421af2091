#include "src/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "src/backend/interrupt.h"
#include "src/cpu/blas_threads.h"

namespace nps {
namespace {

using Clock = std::chrono::steady_clock;

// A wake-up would double the cost of a short job. So a waiting thread spins between the passes of
// one operation, and an idle helper stays awake for longer, offering its core to other threads.
constexpr auto spin_time = std::chrono::microseconds(150);
constexpr auto idle_time = std::chrono::microseconds(1000);

constexpr auto time_alone = std::chrono::milliseconds(1);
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
bool spin_until(const Condition& condition, Clock::duration limit) {
    if (condition()) return true;
    const auto start = Clock::now();
    while (!condition()) {
        const auto waited = Clock::now() - start;
        if (waited > limit) return false;
        if (waited > spin_time) sched_yield();
        for (int i = 0; i < 4; ++i) relax();
    }
    return true;
}

thread_local Clock::time_point next_interrupt_check;

// Whether the job that this thread helps with has failed.
thread_local const std::atomic<bool>* job_failed = nullptr;

// A job's chunks, in a stretch for each worker. A worker takes its own from the front, and then the
// others' from the back.
class Stretches {
  public:
    static constexpr int64_t most_chunks = (1 << 24) - 1;

    void deal(int64_t chunks, int workers) {
        const int count = count_for(workers);
        for (int i = 0; i < count; ++i) {
            stretches_[i].left.store({uint64_t(chunks * i / count),
                                      uint64_t(chunks * (i + 1) / count), uint64_t(workers)},
                                     std::memory_order_release);
        }
    }

    void take_over(const Stretches& others, int workers) {
        for (int i = 0; i < count_for(workers); ++i)
            stretches_[i].left.store(others.stretches_[i].left, std::memory_order_release);
    }

    // Calls run(chunk) on what this worker can claim, until it returns false. Returns how often.
    template <class Run>
    int64_t drain(int worker, int workers, const Run& run) {
        const int count = count_for(workers);
        int64_t claimed = 0;
        for (int i = 0; i < count; ++i) {
            while (const auto chunk = stretches_[(worker + i) % count].claim(worker, i == 0)) {
                ++claimed;
                if (!run(*chunk)) return claimed;
            }
        }
        return claimed;
    }

  private:
    static constexpr int most_stretches = 64;

    static int count_for(int workers) { return std::min(workers, most_stretches); }

    // One word, so that a claim and the right to make it are checked together: a worker may come so
    // late that the chunks are those of the next job.
    struct Left {
        uint64_t begin : 24, end : 24, workers : 16;
    };

    struct alignas(64) Stretch {
        std::atomic<Left> left{Left{0, 0, 0}};

        std::optional<int64_t> claim(int worker, bool from_front) {
            for (Left seen = left; seen.begin < seen.end && worker < int(seen.workers);) {
                Left rest = seen;
                const int64_t chunk = from_front ? rest.begin++ : --rest.end;
                if (left.compare_exchange_weak(seen, rest)) return chunk;
            }
            return std::nullopt;
        }
    };

    std::array<Stretch, most_stretches> stretches_;
};

// The caller works too, and waits for chunks, never for workers: a worker that the system is slow
// to schedule costs nothing unless it has claimed one.
class Pool {
  public:
    // False if another job has the pool.
    bool try_run(int64_t chunks, int workers, ChunkFunction function, const void* context) {
        if (busy_.exchange(true)) return false;
        function_ = function;
        context_ = context;
        failed_.store(false, std::memory_order_relaxed);
        unfinished_.store(chunks, std::memory_order_relaxed);
        dealt_.deal(chunks, workers);
        attempt([&] { run_beside_blas(chunks, workers); });
        if (unfinished_ > 0) run_on_helpers(workers);
        const std::exception_ptr error = std::exchange(error_, nullptr);
        busy_ = false;
        if (error) std::rethrow_exception(error);
        return true;
    }

  private:
    struct alignas(8) Notice {
        uint32_t job;
        int32_t workers;
    };

    struct Helper {
        std::thread thread;
        int avoided_core = -1;
    };

    // BLAS's threads get a short turn, so that Python's signal handlers, which may fork, can wait
    // for its end. Only a chunk that cannot be kept short runs them within it.
    void run_beside_blas(int64_t chunks, int workers) {
        auto end = Clock::now() + interrupt_period;
        const auto due = std::exchange(next_interrupt_check, end + 3 * interrupt_period);
        std::atomic<int> at_work{0};
        const auto work = [&](int worker) {
            if (worker != 0) job_failed = &failed_;
            ++at_work;
            unfinished_ -= dealt_.drain(worker, workers, [&](int64_t chunk) {
                attempt([&] { function_(context_, chunk, worker); });
                return Clock::now() < end;
            });
            if (--at_work == 0 && worker != 0) notify(job_done_);
            if (worker == 0) wait_until([&] { return at_work == 0; });
        };
        const Loan loan = run_on_spinning_blas(workers, thread_count(), std::cref(work));
        if (loan == Loan::refused && chunks >= 4 * workers) {
            // A helper would lose its core in mid-chunk, for longer than a short job takes alone.
            end = Clock::now() + time_alone;
            work(0);
        }
        next_interrupt_check = due;
    }

    void run_on_helpers(int workers) {
        grow(workers);
        keep_off_this_core(workers);
        stretches_.take_over(dealt_, workers);
        notice_ = Notice{++jobs_, workers};
        if (sleepers_ > 0) notify(work_ready_);
        take_part(0, workers);
        wait_until([this] { return unfinished_ == 0; });
    }

    template <class Condition>
    void wait_until(const Condition& finished) {
        for (bool done = spin_until(finished, spin_time); !done;) {
            attempt([] {});
            std::unique_lock lock(mutex_);
            done = job_done_.wait_for(lock, interrupt_period, finished);
        }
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

    void take_part(int worker, int workers) {
        const int64_t done = stretches_.drain(worker, workers, [&](int64_t chunk) {
            attempt([&] { function_(context_, chunk, worker); });
            return true;
        });
        if (done > 0 && (unfinished_ -= done) == 0 && worker != 0) notify(job_done_);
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
        Notice served{0, 0};
        const auto has_work = [&] {
            const Notice notice = notice_;
            if (notice.job == served.job || worker >= notice.workers) return false;
            served = notice;
            return true;
        };
        while (true) {
            if (!spin_until(has_work, idle_time)) {
                std::unique_lock lock(mutex_);
                ++sleepers_;
                work_ready_.wait(lock, has_work);
                --sleepers_;
            }
            take_part(worker, served.workers);
        }
    }

    std::atomic<bool> busy_{false};
    std::vector<Helper> helpers_;
    uint32_t jobs_ = 0;
    std::exception_ptr error_;
    std::atomic<int> sleepers_{0};
    // What a helper needs in order to begin shares a cache line.
    alignas(64) std::atomic<Notice> notice_{Notice{0, 0}};
    ChunkFunction function_ = nullptr;
    const void* context_ = nullptr;
    std::atomic<bool> failed_{false};
    // Helpers see only the second, since one that comes late must not join BLAS's threads.
    Stretches dealt_, stretches_;
    alignas(64) std::atomic<int64_t> unfinished_{0};
    alignas(64) std::mutex mutex_;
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

void check_interrupt() {
    if (job_failed && *job_failed) throw Error(ErrorKind::runtime, "another thread failed");
    if (Clock::now() < next_interrupt_check) return;
    run_signal_handlers();
    next_interrupt_check = Clock::now() + interrupt_period;
}

void run_chunks(int64_t chunks, int workers, ChunkFunction function, const void* context) {
    if (chunks == 1) return function(context, 0, 0);
    const bool shareable = workers > 1 && chunks > 1 && chunks <= Stretches::most_chunks;
    if (shareable && pool->try_run(chunks, workers, function, context)) return;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        check_interrupt();
        function(context, chunk, 0);
    }
}

}  // namespace nps
