#include "src/cpu/host_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "src/cpu/system_limits.h"

namespace nps {
namespace {

// A block goes back after one whole period without use, so within two.
constexpr auto period = std::chrono::milliseconds(1500);
// The C library keeps more than this. It holds the kernels' work buffers.
constexpr int64_t always_kept = 8 << 20;
// Blocks in use and kept together may pass the recent peak of use by a quarter, and by this.
constexpr int64_t headroom = 32 << 20;
// From this size, telling the kernel costs next to nothing beside filling the block.
constexpr int64_t smallest_reclaimable = 16 << 20;

}  // namespace

HostPool::HostPool(BlockCache::Source source, int64_t most_cached)
    : cache_({[this, acquire = source.acquire](int64_t bytes) {
                  const int64_t in_use = sizes().in_use;  // the new block included
                  const int64_t peak = std::max({in_use, most_in_use_, earlier_in_use_});
                  keep_at_most(peak - in_use + peak / 4 + headroom);
                  return acquire(bytes);
              },
              source.release},
             most_cached) {}

std::shared_ptr<void> HostPool::take(int64_t bytes) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<void> block = cache_.take(bytes);
    if (!block) return nullptr;
    const PoolSizes now = sizes();
    most_in_use_ = std::max(most_in_use_, now.in_use);
    least_cached_ = std::min(least_cached_, now.cached);
    lock.unlock();
    void* const data = block.get();
    return {data,
            [this, bytes, held = std::move(block)](void*) mutable { give_back(held, bytes); }};
}

void HostPool::empty() {
    const std::lock_guard lock(mutex_);
    keep_at_most(0);
}

void HostPool::set_limit(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    cache_.set_limit(limit_ = bytes);
}

void HostPool::before_fork() {
    mutex_.lock();
    cache_.mutex().lock();
}

void HostPool::after_fork(bool in_child) {
    cache_.mutex().unlock();
    if (in_child) {
        // The child would have to copy each page of these before it wrote to it.
        keep_at_most(0);
        has_thread_ = false;
    }
    mutex_.unlock();
}

void HostPool::give_back(std::shared_ptr<void>& block, [[maybe_unused]] int64_t bytes) noexcept {
#ifdef MADV_FREE
    // When memory runs short, Linux takes such pages before it kills anything.
    if (bytes >= smallest_reclaimable) madvise(block.get(), bytes, MADV_FREE);
#endif
    const std::lock_guard lock(mutex_);
    block.reset();
    if (sizes().cached <= always_kept) return;
    if (mappings_are_limited()) return keep_at_most(always_kept);
    if (has_thread_) return;
    try {
        std::thread(&HostPool::release_idle_blocks, this).detach();
        has_thread_ = true;
        least_cached_ = sizes().cached;
    } catch (const std::exception&) {
        keep_at_most(always_kept);
    }
}

// The cache makes room under a limit by giving back the blocks that have been unused longest.
void HostPool::keep_at_most(int64_t bytes) {
    cache_.set_limit(std::min(limit_, sizes().in_use + std::max<int64_t>(bytes, 0)));
    cache_.set_limit(limit_);
    least_cached_ = std::min(least_cached_, sizes().cached);
}

// The thread ends once nothing is kept, so a program at rest has none.
void HostPool::release_idle_blocks() {
    for (bool goes_on = true; goes_on;) {
        std::this_thread::sleep_for(period);
        const std::lock_guard lock(mutex_);
        keep_at_most(sizes().cached - least_cached_);
        least_cached_ = sizes().cached;
        goes_on = has_thread_ = least_cached_ > 0;
        earlier_in_use_ = goes_on ? most_in_use_ : 0;
        most_in_use_ = sizes().in_use;
    }
}

}  // namespace nps
