#include "src/ascend/allocator.h"

#include <algorithm>
#include <new>
#include <utility>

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

Allocator::Allocator(int ordinal, Stream& stream, int64_t capacity)
    : ordinal_(ordinal),
      stream_(stream),
      capacity_(capacity),
      cache_({[this](int64_t bytes) { return acquire(bytes); },
              [this](void* block, int64_t) { release(block); }},
             capacity_ / kCachedShareOfMemory) {}

std::shared_ptr<void> Allocator::take(int64_t bytes) {
    if (bytes > capacity_) return nullptr;
    std::shared_ptr<void> block = cache_.take(block_size(bytes));
    if (!block) return nullptr;
    void* const data = block.get();
    mark(data, bytes);
    return {data, [this, block = std::move(block)](void* data) mutable {
                if (is_forked_child()) {
                    // A thread that the child lacks may hold the locks, so the block is left alone.
                    new (std::nothrow) std::shared_ptr<void>(std::move(block));
                    return;
                }
                mark(data, 0);
                block.reset();
            }};
}

void* Allocator::acquire(int64_t bytes) {
    free_retired();
    void* block = nullptr;
    const aclError code = aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (code == ACL_ERROR_RT_MEMORY_ALLOCATION) {
        forget_acl_error();
        return nullptr;
    }
    check_acl("aclrtMalloc", code);
    return block;
}

void Allocator::release(void* block) noexcept {
    try {
        retire({block});
        bind_device(ordinal_);
        // Behind a long kernel, as after Ctrl-C, the next allocation frees the block instead.
        if (stream_.finishes_within(kLongestWaitToFree)) free_retired();
    } catch (const std::exception&) {
        // This runs in destructors, possibly after another library has shut ACL down.
    }
}

void Allocator::retire(const std::vector<void*>& blocks) {
    const std::lock_guard lock(mutex_);
    retired_.insert(retired_.end(), blocks.begin(), blocks.end());
}

void Allocator::free_retired() {
    std::vector<void*> blocks;
    {
        const std::lock_guard lock(mutex_);
        blocks.swap(retired_);
    }
    if (blocks.empty()) return;
    // aclrtFree does not wait for the kernels that use a block.
    if (stream_.drain()) {
        while (!blocks.empty() && aclrtFree(blocks.back()) == ACL_SUCCESS) blocks.pop_back();
        forget_acl_error();
    }
    retire(blocks);
}

void Allocator::mark(void* block, int64_t usable_bytes) {
    if (nps_mark_block != nullptr) nps_mark_block(block, usable_bytes, stream_.handle());
}

}  // namespace nps
