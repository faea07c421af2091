#include "src/backend/block_cache.h"

#include <algorithm>
#include <new>
#include <string>

#include "src/backend/error.h"

namespace nps {

std::shared_ptr<void> BlockCache::take(int64_t bytes, const Suits& suits) {
    Block block = reuse(bytes, suits);
    if (!block.data) block = acquire(bytes);
    if (!block.data) return nullptr;
    return {block.data, [this, block](void*) { give_back(block); }};
}

void BlockCache::empty() { trim(0); }

void BlockCache::set_limit(int64_t bytes) {
    {
        const std::lock_guard lock(mutex_);
        limit_ = bytes;
    }
    trim(most_cached_);
}

PoolSizes BlockCache::sizes() const {
    const std::lock_guard lock(mutex_);
    return {in_use_, cached_};
}

BlockCache::Block BlockCache::reuse(int64_t bytes, const Suits& suits) {
    const std::lock_guard lock(mutex_);
    auto first = by_size_.lower_bound(bytes);
    while (first != by_size_.end() && first->first - bytes <= bytes / 8) {
        const auto end = by_size_.upper_bound(first->first);
        // Among equals the newest is the likeliest to be in a processor's cache.
        for (auto fit = end; fit != first;) {
            const Block block = *(--fit)->second;
            if (suits && !suits(block.data)) continue;
            by_age_.erase(fit->second);
            by_size_.erase(fit);
            cached_ -= block.bytes;
            in_use_ += block.bytes;
            return block;
        }
        first = end;
    }
    return {nullptr, 0};
}

BlockCache::Block BlockCache::acquire(int64_t bytes) {
    {
        const std::lock_guard lock(mutex_);
        if (bytes > limit_ - in_use_) {
            throw Error(ErrorKind::memory, "cannot allocate " + std::to_string(bytes) +
                                               " bytes: the memory pool has " +
                                               std::to_string(in_use_) +
                                               " in use, and a limit of " + std::to_string(limit_));
        }
        // Counted in advance, so that two threads cannot both take the last of the limit.
        in_use_ += bytes;
    }
    const auto give_up = [&] {
        const std::lock_guard lock(mutex_);
        in_use_ -= bytes;
    };
    void* data = nullptr;
    try {
        trim(most_cached_);
        data = source_.acquire(bytes);
        if (!data) {
            empty();
            data = source_.acquire(bytes);
        }
    } catch (...) {
        give_up();
        throw;
    }
    if (!data) give_up();
    return {data, bytes};
}

void BlockCache::give_back(Block block) noexcept {
    bool kept = false;
    {
        const std::lock_guard lock(mutex_);
        in_use_ -= block.bytes;
        if (block.bytes <= most_cached_) {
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
    if (kept) return trim(most_cached_);
    source_.release(block.data, block.bytes);
}

void BlockCache::trim(int64_t keep) {
    Blocks evicted;
    {
        const std::lock_guard lock(mutex_);
        while (cached_ > std::clamp<int64_t>(limit_ - in_use_, 0, keep)) {
            // Equal keys stay in order of insertion, so the first of its size is the oldest.
            by_size_.erase(by_size_.lower_bound(by_age_.front().bytes));
            cached_ -= by_age_.front().bytes;
            evicted.splice(evicted.end(), by_age_, by_age_.begin());
        }
    }
    for (const Block& block : evicted) source_.release(block.data, block.bytes);
}

}  // namespace nps
