#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace nps {

// Keeps freed blocks for reuse, up to a limit in bytes; the longest unused go first.
// It must outlive its blocks, so owners never destroy it.
class BlockCache {
  public:
    struct Source {
        std::function<void*(int64_t bytes)> acquire;  // null when memory has run out
        std::function<void(void* block, int64_t bytes)> release;
    };

    BlockCache(Source source, int64_t limit) : source_(std::move(source)), limit_(limit) {}

    // At least `bytes`; null if the source has none even after the cache was emptied.
    std::shared_ptr<void> take(int64_t bytes);
    void empty();

    int64_t bytes_in_use() const;
    int64_t bytes_cached() const;

    // Held across fork(), so that the child inherits a consistent cache.
    std::mutex& mutex() { return mutex_; }

  private:
    struct Block {
        void* data;
        int64_t bytes;
    };
    using Blocks = std::list<Block>;

    Block reuse(int64_t bytes);
    void give_back(Block block) noexcept;
    void trim(int64_t keep);

    const Source source_;
    const int64_t limit_;
    mutable std::mutex mutex_;
    Blocks by_age_;
    std::multimap<int64_t, Blocks::iterator> by_size_;
    int64_t in_use_ = 0;
    int64_t cached_ = 0;
};

}  // namespace nps
