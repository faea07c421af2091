#include "src/sim/streams.h"

#include <algorithm>
#include <map>
#include <new>
#include <utility>

#include "acl/acl.h"
#include "src/sim/failure.h"
#include "src/sim/order.h"
#include "src/sim/turns.h"

namespace nps::sim {
namespace {

constexpr size_t kQueueDepth = 4096;

// Never destroyed: other threads may still call in while the process exits.
auto& streams = *new std::vector<Stream*>;
auto& failures = *new std::map<int, Failure>;  // by card
Moment& goal = *new Moment;
bool device_busy = false;

}  // namespace

bool Moment::has_passed() const { return stream == nullptr || stream->finished_ >= tasks; }

bool Moment::advance() const {
    if (has_passed()) return true;
    goal = *this;
    if (!device_busy) {
        start_work([] {
            while (!goal.has_passed()) Stream::choose_next().run_next();
        });
    }
    device_busy = !take_turn();
    return has_passed();
}

void Moment::reach() const {
    while (!advance()) {
    }
}

bool Moment::poll() const {
    if (!advance()) return false;
    host_progress().join(progress);
    return true;
}

void Moment::wait() const {
    while (!poll()) {
    }
    if (stream == nullptr) return;
    if (auto failure = failures.extract(stream->card_)) throw failure.mapped();
}

Stream& Stream::create(int card) {
    return *streams.emplace_back(new Stream(streams.size() + 1, card));
}

Stream* Stream::at(void* handle) {
    const auto found = std::find(streams.begin(), streams.end(), handle);
    return found == streams.end() ? nullptr : *found;
}

void Stream::destroy_all(int card) {
    for (Stream* stream : streams) {
        if (stream->card_ == card) stream->destroy();
    }
}

void Stream::destroy() {
    while (!now().poll()) {
    }
    live_ = false;
}

void Stream::enqueue(std::function<void()> task, Moment after) {
    if (tasks_.size() == kQueueDepth) now().reach();
    progress_.join(host_progress());
    progress_.join(after.progress);
    progress_.add_task(number_);
    tasks_.push_back({std::move(task), std::move(after), {number_, progress_}});
}

Moment Stream::now() { return {this, progress_[number_], progress_}; }

// A task waits only for older ones, so some stream can always go on.
Stream& Stream::choose_next() {
    std::vector<Stream*> ready;
    for (Stream* stream : streams) {
        if (!stream->tasks_.empty() && stream->tasks_.front().after.has_passed()) {
            ready.push_back(stream);
        }
    }
    return *ready[ready.size() == 1 ? 0 : random_bits() % ready.size()];
}

// Later tasks run after a failure, as in the runtime's default mode.
void Stream::run_next() {
    try {
        pause_if_due();
        start_task(tasks_.front().actor, card_);
        tasks_.front().run();
    } catch (Failure& failure) {
        failures.emplace(card_, std::move(failure));
    } catch (const std::bad_alloc&) {
        failures.emplace(card_, Failure{ACL_ERROR_RT_MEMORY_ALLOCATION, "no host memory"});
    }
    tasks_.pop_front();
    ++finished_;
}

}  // namespace nps::sim
