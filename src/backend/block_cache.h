#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace nps {

struct PoolSizes {
    int64_t in_use;
    int64_t cached;
};

// Keeps freed blocks for reuse, up to `most_cached` bytes; the longest unused go first.
// It must outlive its blocks, so owners never destroy it.
class BlockCache {
  public:
    struct Source {
        std::function<void*(int64_t bytes)> acquire;  // null when memory has run out
        std::function<void(void* block, int64_t bytes)> release;
    };

    // Whether a cached block may be handed out. It is asked under the cache's lock.
    using Suits = std::function<bool(void* block)>;

    BlockCache(Source source, int64_t most_cached)
        : source_(std::move(source)), most_cached_(most_cached) {}

    // At least `bytes`; null if the source has none even after the cache was emptied. Throws a
    // memory Error if the blocks in use would pass the limit.
    std::shared_ptr<void> take(int64_t bytes, const Suits& suits = nullptr);
    void empty();

    // Of the bytes in use and cached together.
    void set_limit(int64_t bytes);

    PoolSizes sizes() const;

    // Held across fork(), so that the child inherits a consistent cache.
    std::mutex& mutex() { return mutex_; }

  private:
    struct Block {
        void* data;
        int64_t bytes;
    };
    using Blocks = std::list<Block>;

    Block reuse(int64_t bytes, const Suits& suits);
    Block acquire(int64_t bytes);
    void give_back(Block block) noexcept;
    void trim(int64_t keep);

    const Source source_;
    const int64_t most_cached_;
    mutable std::mutex mutex_;
    int64_t limit_ = INT64_MAX;
    Blocks by_age_;
    std::multimap<int64_t, Blocks::iterator> by_size_;
    int64_t in_use_ = 0;
    int64_t cached_ = 0;
};

}  // namespace nps
