#include "src/ascend/allocator.h"

#include <algorithm>
#include <new>
#include <set>
#include <utility>

#include "src/backend/current_call.h"

// A checking runtime defines this to learn how much of a cached block is in use, from this point of
// the stream on. CANN does not, and the address is then null.
extern "C" __attribute__((weak)) void nps_mark_block(void* block, size_t usable_bytes,
                                                     void* stream);

namespace nps {
namespace {

constexpr int64_t kSmallestBlock = 512;
constexpr int64_t kCachedShareOfMemory = 4;
constexpr auto kLongestWaitToFree = std::chrono::milliseconds(100);

// Eight sizes to each power of two, so that blocks fit many requests and waste an eighth at most.
int64_t block_size(int64_t bytes) {
    if (bytes <= kSmallestBlock) return kSmallestBlock;
    const int64_t power = int64_t{1} << (63 - __builtin_clzll(bytes));
    const int64_t step = std::max(kSmallestBlock, power / 8);
    return (bytes + step - 1) / step * step;
}

}  // namespace

Allocator::Allocator(int ordinal, Streams& streams, int64_t capacity)
    : ordinal_(ordinal),
      streams_(streams),
      capacity_(capacity),
      cache_({[this](int64_t bytes) { return acquire(bytes); },
              [this](void* block, int64_t bytes) { release(block, bytes); }},
             capacity_ / kCachedShareOfMemory) {}

Allocator::Block Allocator::take(int64_t bytes, Stream& stream) {
    if (bytes > capacity_) return {};
    Ledger& ledger = streams_.ledger();
    std::shared_ptr<void> block = cache_.take(block_size(bytes), [&](void* cached) {
        return ledger.conflicts(usage_of(cached), stream.number(), true).empty();
    });
    if (!block) return {};
    void* const data = block.get();
    Usage& usage = usage_of(data);
    const Stream::Lock lock = stream.enter();
    ledger.open(usage, stream.number());
    if (nps_mark_block != nullptr) nps_mark_block(data, bytes, stream.handle());
    auto free = [this, block = std::move(block)](Usage* usage) mutable {
        if (!may_clean_up()) {
            // In a forked child, a thread that it lacks may even hold the locks.
            new (std::nothrow) std::shared_ptr<void>(std::move(block));
            return;
        }
        give_back(block.get(), *usage);
        block.reset();
    };
    return {data, std::shared_ptr<Usage>(&usage, std::move(free))};
}

void Allocator::give_back(void* block, Usage& usage) {
    streams_.ledger().close(usage);
    if (nps_mark_block == nullptr) return;
    const std::vector<int> users = streams_.ledger().users(usage);
    // With several, no point of any one stream need come after every use.
    if (users.size() > 1) return;
    nps_mark_block(block, 0, streams_[users.empty() ? 0 : users[0]].handle());
}

PoolSizes Allocator::sizes() {
    PoolSizes sizes = cache_.sizes();
    const std::lock_guard lock(mutex_);
    for (const auto& [block, bytes] : retired_) sizes.cached += bytes;
    return sizes;
}

void Allocator::release_cached() {
    cache_.empty();
    free_retired();
}

Usage& Allocator::usage_of(void* block) {
    const std::lock_guard lock(mutex_);
    return usages_[block];
}

void* Allocator::acquire(int64_t bytes) {
    free_retired();
    void* block = nullptr;
    collect_launch_failure();
    const aclError code = aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (code == ACL_ERROR_RT_MEMORY_ALLOCATION) {
        forget_acl_error();
        return nullptr;
    }
    check_acl("aclrtMalloc", code);
    return block;
}

// Behind a long kernel, as after Ctrl-C, the next allocation frees the block instead.
void Allocator::release(void* block, int64_t bytes) noexcept {
    // An exception from a signal handler could not leave a destructor.
    const auto interrupted =
        current_call ? std::exchange(current_call->interrupted, nullptr) : nullptr;
    try {
        {
            const std::lock_guard lock(mutex_);
            retired_.emplace(block, bytes);
        }
        const ContextGuard context(ordinal_);
        const std::set<int> users = users_of_retired();
        const auto finishes = [&](int user) {
            return streams_[user].finishes_within(kLongestWaitToFree);
        };
        if (std::all_of(users.begin(), users.end(), finishes)) free_retired();
    } catch (const std::exception&) {
        // This runs in destructors. The block stays retired, and a lasting failure shows elsewhere.
    }
    if (current_call) current_call->interrupted = interrupted;
}

std::set<int> Allocator::users_of_retired() {
    const std::lock_guard lock(mutex_);
    std::set<int> users;
    for (const auto& [block, bytes] : retired_) {
        for (const int user : streams_.ledger().users(usages_[block])) users.insert(user);
    }
    return users;
}

// aclrtFree does not wait for the kernels that use a block.
void Allocator::free_retired() {
    for (const int user : users_of_retired()) streams_[user].drain();
    const std::lock_guard lock(mutex_);
    for (auto at = retired_.begin(); at != retired_.end();) {
        void* const block = at++->first;
        if (!streams_.ledger().users(usages_[block]).empty()) continue;
        NPS_ACL(aclrtFree, block);
        usages_.erase(block);
        retired_.erase(block);
    }
}

}  // namespace nps
