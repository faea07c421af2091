// After each call OpenBLAS's threads spin for about 0.1 s without yielding. A helper of ours would
// get half of such a core, and stall the job whenever it lost the core in mid-chunk. So while they
// spin, which their CPU clock shows, they do the helpers' work.
#include "src/cpu/blas_threads.h"

#include <pthread.h>
#include <time.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

namespace nps {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto look_period = 200us;
// Longer than a thread that shares a core waits for its turn.
constexpr auto recently = 20ms;
// Our work restarts their spin too, so now and then they get the time to fall asleep.
constexpr auto longest_lease = 2s;
constexpr auto rest = 200ms;
// Waiting for threads that are busy elsewhere may take about this part of the time.
constexpr int waiting_share = 20;

class Watched {
  public:
    explicit Watched(BlasLibrary library) : library(library) {}

    bool ran_recently(Clock::time_point now) {
        if (*library.threads < 2 || !*library.has_started_threads) return false;
        if (has_run()) last_ran_ = now;
        return now - last_ran_ < recently;
    }

    // Whether its first thread has run since the last time that this was asked.
    bool has_run() {
        timespec used{};
        if (!clock_ || clock_gettime(*clock_, &used) != 0) find_clock();
        const bool ran = used.tv_nsec != used_.tv_nsec || used.tv_sec != used_.tv_sec;
        used_ = used;
        return ran;
    }

    const BlasLibrary library;

  private:
    // Needed again after a fork, when the threads are new.
    void find_clock() {
        clockid_t clocks[2];
        const auto note = [](void* clock) {
            pthread_getcpuclockid(pthread_self(), static_cast<clockid_t*>(clock));
        };
        library.run(2, note, clocks, sizeof clocks[0]);
        clock_ = clocks[1];
    }

    std::optional<clockid_t> clock_;
    timespec used_{};
    Clock::time_point last_ran_;
};

std::atomic<bool> in_use{false};
std::atomic<int> suspensions{0};

// The right to use BLAS's threads and the variables below, if nobody else has it.
struct Turn {
    const bool held = !in_use.exchange(true);
    ~Turn() {
        if (held) in_use = false;
    }
};

std::vector<Watched>& libraries = *[] {
    pthread_atfork(nullptr, nullptr, [] { in_use = false, suspensions = 0; });
    return new std::vector<Watched>;
}();
Clock::time_point next_look, next_loan, lease_start, last_loan;
int threads_awake = 0;

// NumPy and SciPy each bring a copy. Using one while the other is awake would keep both so.
Watched* only_one_awake(Clock::time_point now) {
    Watched* awake = nullptr;
    int count = threads_awake = 0;
    for (Watched& each : libraries) {
        if (!each.ran_recently(now)) continue;
        awake = &each;
        ++count;
        threads_awake += *each.library.threads;
    }
    return count == 1 ? awake : nullptr;
}

const BlasLibrary* choose_lender(int workers) {
    const auto now = Clock::now();
    if (now < next_look) return nullptr;
    Watched* const awake = only_one_awake(now);
    if (!awake || now < next_loan || *awake->library.threads < workers || !awake->has_run()) {
        next_look = now + look_period;
        return nullptr;
    }
    if (now - last_loan >= rest) lease_start = now;
    if (now - lease_start < longest_lease) return &awake->library;
    next_loan = now + rest;
    return nullptr;
}

}  // namespace

void watch_blas(BlasLibrary library) {
    for (;; std::this_thread::sleep_for(look_period)) {
        const Turn turn;
        if (!turn.held) continue;
        for (const Watched& each : libraries) {
            if (each.library.run == library.run) return;
        }
        libraries.emplace_back(library);
        // Finding the clock wakes a thread, which matters least now that they have just started.
        if (suspensions == 0) libraries.back().ran_recently(Clock::now());
        return;
    }
}

Loan run_on_spinning_blas(int workers, int cores, const std::function<void(int)>& work) {
    const Turn turn;
    if (!turn.held || suspensions > 0) return Loan::needless;
    const BlasLibrary* const lender = choose_lender(workers);
    if (!lender) return threads_awake >= cores ? Loan::refused : Loan::needless;

    struct Seat {
        const std::function<void(int)>* work;
        int worker;
        Clock::duration took;
    };
    std::vector<Seat> seats(workers);
    for (int worker = 0; worker < workers; ++worker) seats[worker] = {&work, worker, {}};
    const auto take_seat = [](void* argument) {
        Seat& seat = *static_cast<Seat*>(argument);
        const auto start = Clock::now();
        (*seat.work)(seat.worker);
        seat.took = Clock::now() - start;
    };
    const auto start = Clock::now();
    lender->run(workers, take_seat, seats.data(), sizeof(Seat));
    last_loan = Clock::now();
    if (const auto waited = last_loan - start - seats[0].took; waited > look_period)
        next_loan = last_loan + waiting_share * waited;
    return Loan::made;
}

void suspend_blas_loans() {
    ++suspensions;
    while (in_use) std::this_thread::sleep_for(look_period);
}

void resume_blas_loans() { --suspensions; }

}  // namespace nps
