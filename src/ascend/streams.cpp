#include "src/ascend/streams.h"

#include "src/ascend/polling.h"

namespace nps {

int Streams::size() {
    const std::lock_guard lock(mutex_);
    return streams_.size();
}

Stream& Streams::operator[](int64_t number) {
    const std::lock_guard lock(mutex_);
    require(static_cast<uint64_t>(number) < streams_.size(), "the device has no such stream");
    return *streams_[number];
}

Stream& Streams::add(std::optional<aclrtStream> borrowed) {
    const auto settle = [this](const Clock& clock) { this->settle(clock); };
    return *streams_.emplace_back(
        std::make_unique<Stream>(ledger_, settle, streams_.size(), borrowed));
}

Stream& Streams::create() {
    const std::lock_guard lock(mutex_);
    return add(std::nullopt);
}

// The search starts at the newest, since the runtime may reuse the handle of a destroyed stream.
Stream& Streams::borrow(aclrtStream handle) {
    const std::lock_guard lock(mutex_);
    for (auto at = streams_.rbegin(); at != streams_.rend(); ++at) {
        if ((*at)->handle() == handle) return **at;
    }
    return add(handle);
}

void Streams::order(Stream& stream, const Usage& usage, bool writes) {
    for (const int other : ledger_.conflicts(usage, stream.number(), writes)) {
        stream.follow((*this)[other].mark());
    }
}

void Streams::synchronize(Stream& current) {
    Clock all;
    for (int number = 0; number < size(); ++number) {
        const Clock clock = ledger_.now(number);
        all.join(clock);
        if (number != current.number() && ledger_.is_finished({number, clock[number]})) continue;
        all.join((*this)[number].drain());
    }
    ledger_.report(all);
}

void Streams::synchronize(const Event& event) {
    while (!poll(kInterruptPeriod, [&] { return event.is_done(); })) pause_for_signals();
    count(&Trace::syncs, 1);
    if (const auto failure = take_launch_failure()) ledger_.fail(event.stream, *failure);
    NPS_ACL(aclrtSynchronizeEvent, event.handle.get());
    settle(event.clock);
    ledger_.report(event.clock);
}

// Only an idle stream's fault word can be cleared, so a fault costs a wait for that stream.
void Streams::settle(const Clock& clock) {
    for (int number = 0; number < size(); ++number) {
        Stream& stream = (*this)[number];
        if (stream.shows_fault() && !ledger_.is_finished({number, clock[number]})) stream.drain();
    }
    ledger_.finish(clock);
}

}  // namespace nps
