// Streams and events. Work runs as late as the chip could run it: when the host waits or asks, or a
// queue is full. The seed then picks, task by task, which of the streams goes next.
#pragma once

#include <deque>
#include <functional>

#include "src/sim/ordering.h"

namespace nps::sim {

class Stream;

// The first `tasks` of a stream, as an event captures them.
struct Moment {
    bool has_passed() const;

    // Runs the device for one turn, and returns whether the moment has then passed.
    bool advance() const;
    void reach() const;

    // The same, and the host learns of it.
    bool poll() const;

    // Also throws the card's first failure since the last wait.
    void wait() const;

    Stream* stream = nullptr;  // null for the beginning of time
    uint64_t tasks = 0;
    Progress progress = {};
};

// Its address is its handle. None is ever deleted, so a dead handle stays dead.
class Stream {
  public:
    static Stream& create(int card);

    // Null unless the handle is or was a stream's.
    static Stream* at(void* handle);
    static void destroy_all(int card);

    int card() const { return card_; }
    bool is_live() const { return live_; }
    void destroy();

    void enqueue(std::function<void()> task, Moment after = {});
    Moment now();

  private:
    friend Moment;

    struct Task {
        std::function<void()> run;
        Moment after;
        Actor actor;
    };

    Stream(size_t number, int card) : number_(number), card_(card) {}
    static Stream& choose_next();
    void run_next();

    const size_t number_;
    const int card_;
    bool live_ = true;
    Progress progress_;
    uint64_t finished_ = 0;
    std::deque<Task> tasks_;  // the first may be running
};

}  // namespace nps::sim
