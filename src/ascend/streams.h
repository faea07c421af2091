#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "src/ascend/ledger.h"
#include "src/ascend/stream.h"

namespace nps {

// The streams of one card; number 0 is the default one. None is ever destroyed, because blocks of
// memory name them: the binding gives those that the user has dropped out again.
class Streams {
  public:
    Streams() { create(); }

    Stream& operator[](int64_t number);
    Stream& create();

    // The one stream that has this handle.
    Stream& borrow(aclrtStream handle);

    Ledger& ledger() { return ledger_; }

    // Makes `stream` wait, on the device, until it may read or write a block.
    void order(Stream& stream, const Usage& usage, bool writes);

    // These wait, for all streams or for one event, and throw what the work found wrong.
    void synchronize(Stream& current);
    void synchronize(const Event& event);

  private:
    // The host has seen the work before `clock` finish. Collects its faults.
    void settle(const Clock& clock);

    Stream& add(std::optional<aclrtStream> borrowed);
    int size();

    Ledger ledger_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace nps
