#include "src/backend/block_cache.h"

#include <iterator>
#include <new>

namespace nps {

std::shared_ptr<void> BlockCache::take(int64_t bytes) {
    Block block = reuse(bytes);
    if (!block.data) block = {source_.acquire(bytes), bytes};
    if (!block.data) {
        empty();
        block.data = source_.acquire(bytes);
        if (!block.data) return nullptr;
    }
    {
        const std::lock_guard lock(mutex_);
        in_use_ += block.bytes;
    }
    return {block.data, [this, block](void*) { give_back(block); }};
}

void BlockCache::empty() { trim(0); }

int64_t BlockCache::bytes_in_use() const {
    const std::lock_guard lock(mutex_);
    return in_use_;
}

int64_t BlockCache::bytes_cached() const {
    const std::lock_guard lock(mutex_);
    return cached_;
}

BlockCache::Block BlockCache::reuse(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    auto fit = by_size_.lower_bound(bytes);
    if (fit == by_size_.end() || fit->first - bytes > bytes / 8) return {nullptr, 0};
    // Among equals the newest is the likeliest to be in a processor's cache.
    fit = std::prev(by_size_.upper_bound(fit->first));
    const Block block = *fit->second;
    by_age_.erase(fit->second);
    by_size_.erase(fit);
    cached_ -= block.bytes;
    return block;
}

void BlockCache::give_back(Block block) noexcept {
    bool kept = false;
    {
        const std::lock_guard lock(mutex_);
        in_use_ -= block.bytes;
        if (block.bytes <= limit_) {
            try {
                Blocks node{block};
                by_size_.emplace(block.bytes, node.begin());
                by_age_.splice(by_age_.end(), node);
                cached_ += block.bytes;
                kept = true;
            } catch (const std::bad_alloc&) {
                // With no room to note the block down, it goes back to the source.
            }
        }
    }
    if (kept) return trim(limit_);
    source_.release(block.data, block.bytes);
}

void BlockCache::trim(int64_t keep) {
    Blocks evicted;
    {
        const std::lock_guard lock(mutex_);
        while (cached_ > keep) {
            // Equal keys stay in order of insertion, so the first of its size is the oldest.
            by_size_.erase(by_size_.lower_bound(by_age_.front().bytes));
            cached_ -= by_age_.front().bytes;
            evicted.splice(evicted.end(), by_age_, by_age_.begin());
        }
    }
    for (const Block& block : evicted) source_.release(block.data, block.bytes);
}

}  // namespace nps
