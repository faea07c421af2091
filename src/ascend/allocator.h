#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "src/ascend/streams.h"
#include "src/backend/block_cache.h"

namespace nps {

// A card's memory. A freed block goes at once to a stream whose next work comes after every use of
// it, and to any other only when the host has seen those finish.
class Allocator {
  public:
    struct Block {
        void* data = nullptr;
        std::shared_ptr<Usage> usage;  // its last copy frees the block
    };

    Allocator(int ordinal, Streams& streams, int64_t capacity);

    // Empty when the device has no room, even with the cache emptied.
    Block take(int64_t bytes, Stream& stream);

    PoolSizes sizes();
    void set_limit(int64_t bytes) { cache_.set_limit(bytes); }

    // Waits for the work that still uses the cached blocks.
    void release_cached();

  private:
    Usage& usage_of(void* block);
    void* acquire(int64_t bytes);
    void give_back(void* block, Usage& usage);
    void release(void* block, int64_t bytes) noexcept;
    std::set<int> users_of_retired();
    void free_retired();

    const int ordinal_;
    Streams& streams_;
    const int64_t capacity_;
    BlockCache cache_;

    std::mutex mutex_;
    std::map<void*, Usage> usages_;  // of every block that we have from the runtime
    // Blocks that have left the cache, with their sizes. They stay until they can be freed.
    std::map<void*, int64_t> retired_;
};

}  // namespace nps
