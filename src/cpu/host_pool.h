// When the host's cache of freed blocks gives them back. NumPy, and whatever else shares the
// process, cannot ask it to.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "src/backend/block_cache.h"

namespace nps {

// It must outlive its blocks and its thread, so it is never destroyed.
class HostPool {
  public:
    HostPool(BlockCache::Source source, int64_t most_cached);

    // These are the cache's.
    std::shared_ptr<void> take(int64_t bytes);
    void empty();
    void set_limit(int64_t bytes);
    PoolSizes sizes() const { return cache_.sizes(); }

    void before_fork();
    void after_fork(bool in_child);

  private:
    void give_back(std::shared_ptr<void>& block, int64_t bytes) noexcept;
    void keep_at_most(int64_t bytes);
    void release_idle_blocks();

    std::mutex mutex_;
    BlockCache cache_;
    int64_t limit_ = INT64_MAX;
    bool has_thread_ = false;
    // The extremes of the present period, and the peak of the one before.
    int64_t least_cached_ = 0;
    int64_t most_in_use_ = 0;
    int64_t earlier_in_use_ = 0;
};

}  // namespace nps
