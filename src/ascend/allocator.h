#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "src/ascend/stream.h"
#include "src/backend/block_cache.h"

namespace nps {

// Device memory for one stream. A freed block can be handed out again at once, because whatever is
// queued on it next runs after the work that still uses it.
class Allocator {
  public:
    Allocator(int ordinal, Stream& stream, int64_t capacity);

    // Null when the device has no room, even with the cache emptied.
    std::shared_ptr<void> take(int64_t bytes);

  private:
    void* acquire(int64_t bytes);
    void release(void* block) noexcept;
    void retire(const std::vector<void*>& blocks);
    void free_retired();
    void mark(void* block, int64_t usable_bytes);

    const int ordinal_;
    Stream& stream_;
    const int64_t capacity_;
    BlockCache cache_;

    // Blocks that have left the cache. They stay here for as long as freeing them fails.
    std::mutex mutex_;
    std::vector<void*> retired_;
};

}  // namespace nps
