// What the host knows about one card's work: what follows what, what has finished, and whose work
// has failed. Streams go by number. It calls nothing, so any thread may use it under any lock.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "src/backend/error.h"

namespace nps {

// A stream's work up to its `count`th piece.
struct Point {
    int stream = 0;
    uint64_t count = 0;
};

// A point of every stream.
class Clock {
  public:
    uint64_t operator[](size_t stream) const {
        return stream < counts_.size() ? counts_[stream] : 0;
    }

    bool covers(Point point) const { return (*this)[point.stream] >= point.count; }
    void reach(Point point);
    void join(const Clock& other);

  private:
    std::vector<uint64_t> counts_;
};

// Who last wrote a block of memory, and who has used it. Only the ledger looks inside.
struct Usage {
    Point write;
    std::vector<Point> reads;  // one for a stream at most
};

class Ledger {
  public:
    // The calling thread is about to queue a piece of work. It holds the stream's lock.
    void add_work(int stream);

    // All that the stream's next work comes after.
    Clock now(int stream);

    void follow(int stream, const Clock& clock);
    void finish(const Clock& clock);
    bool is_finished(Point point);

    // A new block counts as being written until `close`, when its call has queued all its work.
    void open(Usage& usage, int stream);
    void close(Usage& usage);
    void add_use(Usage& usage, int stream, bool writes);

    // The other streams that `stream` must wait for before it may read, or write, a block.
    std::vector<int> conflicts(const Usage& usage, int stream, bool writes);

    // The streams that may not be done with a block.
    std::vector<int> users(const Usage& usage);

    // A fault word does not say whose work failed. So that no thread takes a wrong result for a
    // right one, the calling one is to hear, and each that has unfinished work on the stream or
    // behind it on another.
    void fail(int stream, const Error& error);

    // Throws the first failure before `clock` that the calling thread has yet to hear of.
    void report(const Clock& clock);

  private:
    struct Account {
        Clock clock;
        std::map<uint64_t, uint64_t> threads;  // the count at each one's last work
    };

    struct Failure {
        Error error;
        Point earliest;
        std::set<uint64_t> threads;
    };

    Account& account(int stream);
    Point last_work(int stream) { return {stream, account(stream).clock[stream]}; }

    std::mutex mutex_;
    std::vector<Account> accounts_;
    Clock finished_;
    std::list<Failure> failures_;
};

}  // namespace nps
