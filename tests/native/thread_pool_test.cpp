// The thread pool, for ThreadSanitizer. Chunks use plain memory, so that any ordering the pool
// promises and does not provide is reported as a race.
#include "src/cpu/thread_pool.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "src/backend/current_call.h"
#include "src/cpu/blas_threads.h"

thread_local nps::Call* nps::current_call = nullptr;

namespace {

using namespace nps;
using namespace std::chrono_literals;

void expect(bool holds, const char* what) {
    if (holds) return;
    std::printf("failed: %s\n", what);
    std::exit(1);
}

void each_chunk_runs_once(int64_t chunks, int workers) {
    std::vector<int> runs(chunks);
    std::vector<int64_t> by_worker(workers);
    parallel_chunks(chunks, workers, [&](int64_t chunk, int worker) {
        ++runs[chunk];
        ++by_worker.at(worker);
        if (chunk % 16 == 0) std::this_thread::yield();
    });
    expect(runs == std::vector<int>(chunks, 1), "each chunk runs once");
    expect(std::accumulate(by_worker.begin(), by_worker.end(), int64_t{0}) == chunks,
           "no two threads share a worker number");
}

void workers_take_part() {
    std::vector<int> worked(4);
    for (int round = 0; round < 100 && !worked[3]; ++round) {
        parallel_chunks(16, 4, [&](int64_t, int worker) {
            worked[worker] = 1;
            std::this_thread::sleep_for(1ms);
        });
    }
    expect(worked[3], "the last worker gets a chunk");
}

template <class Body>
void ends_with(ErrorKind kind, int64_t chunks, int workers, const Body& body) {
    try {
        parallel_chunks(chunks, workers, body);
    } catch (const Error& error) {
        return expect(error.kind == kind, "the error reaches the caller");
    }
    expect(false, "the job fails");
}

void errors_reach_the_caller(int64_t failing, int workers = 3) {
    ends_with(ErrorKind::index, 40, workers, [&](int64_t chunk, int) {
        if (chunk >= failing) throw Error(ErrorKind::index, "a chunk failed");
    });
}

void an_interrupt_ends_the_job(int workers = 3) {
    Call call;
    call.interrupted = [] { return true; };
    current_call = &call;
    ends_with(ErrorKind::interrupt, 100'000, workers,
              [](int64_t, int) { std::this_thread::sleep_for(1ms); });
    current_call = nullptr;
}

void mixed_jobs() {
    for (int round = 0; round < 200; ++round) {
        each_chunk_runs_once(round % 50, 1 + round % 5);
        if (round % 7 == 0) errors_reach_the_caller(round % 40);
        if (round % 11 == 0)
            parallel_chunks(3, 3, [](int64_t, int) { each_chunk_runs_once(5, 2); });
        // Long enough for the workers to fall asleep.
        if (round % 20 == 0) std::this_thread::sleep_for(2ms);
    }
}

void a_slow_workers_stretch_is_taken_over() {
    std::atomic<int> left{30};
    parallel_chunks(30, 3, [&](int64_t, int) {
        if (left-- < 30) return;
        while (left > 0) std::this_thread::yield();
    });
}

void chunks_in_order_begin_in_order() {
    std::atomic<int64_t> begun{0};
    parallel_chunks_in_order(200, 3, [&](int64_t chunk, int) {
        expect(chunk < ++begun + 2, "only the other workers' chunks are passed over");
    });
}

// A stand-in for OpenBLAS with one thread, which never stops spinning.
namespace blas {

const int threads = 2, started = 1;
std::atomic<void (*)(void*)> task{nullptr};
void* argument;
std::atomic<int> calls{0};

void serve() {
    while (true) {
        if (const auto given = task.load()) {
            given(argument);
            task = nullptr;
        }
    }
}

int run(int count, void (*given)(void*), void* first, int stride) {
    expect(count == threads, "BLAS is asked for no more threads than it has");
    ++calls;
    argument = static_cast<char*>(first) + stride;
    task = given;
    given(first);
    while (task) std::this_thread::yield();
    return 0;
}

}  // namespace blas

// Whether a job is lent depends on the scheduler, so each is repeated until it is, within reason.
template <class Job>
void until_lent(const Job& job) {
    const auto end = std::chrono::steady_clock::now() + 1s;
    for (const int calls = blas::calls;
         blas::calls == calls && std::chrono::steady_clock::now() < end;)
        job();
}

void jobs_are_right_on_blas_threads() {
    std::thread(blas::serve).detach();
    watch_blas({blas::run, &blas::threads, &blas::started});
    until_lent([] { each_chunk_runs_once(40, 2); });
    until_lent([] { errors_reach_the_caller(20, 2); });
    until_lent([] { an_interrupt_ends_the_job(2); });
    until_lent([] {
        std::vector<int> runs(30);
        parallel_chunks(30, 2, [&](int64_t chunk, int) {
            ++runs[chunk];
            std::this_thread::sleep_for(10ms);
        });
        expect(runs == std::vector<int>(30, 1), "helpers finish what outlasts BLAS's turn");
    });

    suspend_blas_loans();
    const int calls = blas::calls;
    for (int round = 0; round < 100; ++round) each_chunk_runs_once(40, 2);
    expect(blas::calls == calls, "BLAS is left alone during a fork");
    resume_blas_loans();
}

}  // namespace

int main() {
    workers_take_part();
    mixed_jobs();
    an_interrupt_ends_the_job();
    a_slow_workers_stretch_is_taken_over();
    chunks_in_order_begin_in_order();
    each_chunk_runs_once(300, 70);
    jobs_are_right_on_blas_threads();
    std::vector<std::thread> callers;
    for (int i = 0; i < 3; ++i) callers.emplace_back(mixed_jobs);
    for (std::thread& caller : callers) caller.join();
    std::puts("the thread pool passed");
}
