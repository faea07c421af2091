#include "src/cpu/memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "src/backend/block_cache.h"
#include "src/backend/error.h"

namespace nps {
namespace {

// Below this size malloc reuses memory by itself.
constexpr int64_t smallest_pooled = 64 << 10;
constexpr int64_t pool_limit = int64_t{1} << 30;

void* map_pages(int64_t bytes) {
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
    madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

BlockCache* const cache = [] {
    const auto unlock = [] { cache->mutex().unlock(); };
    pthread_atfork([] { cache->mutex().lock(); }, unlock, unlock);
    return new BlockCache({map_pages, munmap}, pool_limit);
}();

}  // namespace

std::shared_ptr<void> allocate_host(int64_t bytes) {
    auto block = bytes < smallest_pooled
                     ? std::shared_ptr<void>(std::malloc(std::max<int64_t>(bytes, 1)), std::free)
                     : cache->take(bytes);
    if (!block) throw out_of_memory(bytes, "cpu");
    return block;
}

}  // namespace nps
