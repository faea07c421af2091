#include "src/ascend/ledger.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <optional>
#include <utility>

namespace nps {
namespace {

constexpr uint64_t kStillOpen = UINT64_MAX;

// Unlike std::thread::id, never given to a second thread.
uint64_t thread_number() {
    static std::atomic<uint64_t> threads{0};
    thread_local const uint64_t number = threads++;
    return number;
}

void keep_among_reads(Usage& usage, Point point) {
    for (Point& read : usage.reads) {
        if (read.stream != point.stream) continue;
        read.count = std::max(read.count, point.count);
        return;
    }
    usage.reads.push_back(point);
}

template <class IsPending>
std::vector<int> streams_of(const Usage& usage, bool with_reads, IsPending is_pending) {
    std::vector<int> streams;
    const auto add = [&](Point point) {
        if (is_pending(point) && std::count(streams.begin(), streams.end(), point.stream) == 0) {
            streams.push_back(point.stream);
        }
    };
    add(usage.write);
    if (with_reads) std::for_each(usage.reads.begin(), usage.reads.end(), add);
    return streams;
}

}  // namespace

void Clock::reach(Point point) {
    if (counts_.size() <= static_cast<size_t>(point.stream)) counts_.resize(point.stream + 1);
    counts_[point.stream] = std::max(counts_[point.stream], point.count);
}

void Clock::join(const Clock& other) {
    for (int stream = other.counts_.size(); stream-- > 0;) reach({stream, other[stream]});
}

Ledger::Account& Ledger::account(int stream) {
    if (accounts_.size() <= static_cast<size_t>(stream)) accounts_.resize(stream + 1);
    return accounts_[stream];
}

void Ledger::add_work(int stream) {
    const std::lock_guard lock(mutex_);
    const uint64_t count = last_work(stream).count + 1;
    account(stream).clock.reach({stream, count});
    account(stream).threads[thread_number()] = count;
}

Clock Ledger::now(int stream) {
    const std::lock_guard lock(mutex_);
    return account(stream).clock;
}

void Ledger::follow(int stream, const Clock& clock) {
    const std::lock_guard lock(mutex_);
    account(stream).clock.join(clock);
}

void Ledger::finish(const Clock& clock) {
    const std::lock_guard lock(mutex_);
    finished_.join(clock);
    for (size_t stream = 0; stream < accounts_.size(); ++stream) {
        auto& threads = accounts_[stream].threads;
        for (auto at = threads.begin(); at != threads.end();) {
            at = at->second <= finished_[stream] ? threads.erase(at) : std::next(at);
        }
    }
}

bool Ledger::is_finished(Point point) {
    const std::lock_guard lock(mutex_);
    return finished_.covers(point);
}

void Ledger::open(Usage& usage, int stream) {
    const std::lock_guard lock(mutex_);
    usage.write = {stream, kStillOpen};
    usage.reads.clear();
}

void Ledger::close(Usage& usage) {
    const std::lock_guard lock(mutex_);
    if (usage.write.count == kStillOpen) usage.write = last_work(usage.write.stream);
}

void Ledger::add_use(Usage& usage, int stream, bool writes) {
    const std::lock_guard lock(mutex_);
    const Point now = last_work(stream);
    // An earlier write stays among the reads: threads that race may have left it unordered.
    keep_among_reads(usage, writes ? std::exchange(usage.write, now) : now);
}

std::vector<int> Ledger::conflicts(const Usage& usage, int stream, bool writes) {
    const std::lock_guard lock(mutex_);
    const Clock& clock = account(stream).clock;
    return streams_of(usage, writes, [&](Point point) {
        return point.stream != stream && !clock.covers(point) && !finished_.covers(point);
    });
}

std::vector<int> Ledger::users(const Usage& usage) {
    const std::lock_guard lock(mutex_);
    return streams_of(usage, true, [&](Point point) { return !finished_.covers(point); });
}

void Ledger::fail(int stream, const Error& error) {
    const std::lock_guard lock(mutex_);
    const Point earliest{stream, std::min(finished_[stream] + 1, last_work(stream).count)};
    Failure failure{error, earliest, {thread_number()}};
    for (const Account& other : accounts_) {
        if (!other.clock.covers(earliest)) continue;
        for (const auto& [thread, count] : other.threads) failure.threads.insert(thread);
    }
    account(stream).threads.clear();
    failures_.push_back(std::move(failure));
}

void Ledger::report(const Clock& clock) {
    const std::lock_guard lock(mutex_);
    std::optional<Error> first;
    for (Failure& failure : failures_) {
        const bool hears = clock.covers(failure.earliest) && failure.threads.erase(thread_number());
        if (hears && !first) first = failure.error;
    }
    failures_.remove_if([](const Failure& failure) { return failure.threads.empty(); });
    if (first) throw *first;
}

}  // namespace nps
