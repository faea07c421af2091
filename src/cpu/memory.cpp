#include "src/cpu/memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "src/backend/registry.h"
#include "src/cpu/host_pool.h"
#include "src/cpu/kernels/copy.h"
#include "src/cpu/system_limits.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace nps {
namespace {

constexpr int64_t cache_line = 64;
constexpr int64_t huge_page = 2 << 20;
#ifdef NPS_CHECKED_HEAP
// A sanitizer sees neither overruns nor late uses within the pool's blocks.
constexpr int64_t smallest_pooled = int64_t{1} << 30;
#else
// Below this size malloc reuses memory by itself.
constexpr int64_t smallest_pooled = 64 << 10;
#endif
// The largest base page of any Linux port that we build for.
constexpr int64_t page = 64 << 10;
constexpr int64_t smallest_streamed = 8 << 20;
constexpr int64_t largest_pool = int64_t{2} << 30;
// Asking the system what is free takes about as long as touching a megabyte.
constexpr int64_t bytes_between_checks = 64 << 20;

const char* const check_setting = std::getenv("NPSPARSE_MEMORY_CHECK");
const bool checks_memory = !check_setting || std::strcmp(check_setting, "0") != 0;

std::atomic<int64_t> mapped_bytes{0};
std::atomic<int64_t> unchecked_bytes{0};

int64_t round_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

// Linux grants mappings that it cannot back, and kills the process that then touches them. What
// we have mapped and not yet touched is spoken for, although the system counts it as free.
bool system_has(int64_t bytes) {
    if (!checks_memory) return true;
    const int64_t untouched = std::max<int64_t>(mapped_bytes - resident_memory(), 0);
    return bytes <= available_memory("/") - untouched;
}

void* map_pages(int64_t bytes) {
    if ((unchecked_bytes += bytes) >= bytes_between_checks) {
        if (!system_has(bytes)) return nullptr;
        unchecked_bytes = 0;
    }
    const int64_t slack = bytes >= huge_page ? huge_page : 0;
    void* const mapping =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    mapped_bytes += bytes;
    if (slack == 0) return mapping;

    const int64_t before = -reinterpret_cast<uintptr_t>(mapping) % huge_page;
    char* const block = static_cast<char*>(mapping) + before;
    if (before > 0) munmap(mapping, before);
    munmap(block + bytes, slack - before);
#ifdef MADV_HUGEPAGE
    madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

void unmap_pages(void* block, int64_t bytes) {
    munmap(block, bytes);
    mapped_bytes -= bytes;
}

HostPool* const pool = [] {
    pthread_atfork([] { pool->before_fork(); }, [] { pool->after_fork(false); },
                   [] { pool->after_fork(true); });
    const int64_t limit = std::clamp<int64_t>(available_memory("/") / 8, 0, largest_pool);
    return new HostPool({map_pages, unmap_pages}, limit);
}();

std::shared_ptr<void> from_heap(int64_t bytes) {
#ifdef NPS_CHECKED_HEAP
    void* block = nullptr;
    if (posix_memalign(&block, cache_line, bytes) != 0) return nullptr;
    return {block, std::free};
#else
    // Quicker than aligned_alloc, which glibc serves from none of its fast lists.
    char* const block = static_cast<char*>(std::malloc(bytes + cache_line));
    if (!block) return nullptr;
    const int64_t before = -reinterpret_cast<uintptr_t>(block) % cache_line;
    return {block + before, [block](void*) { std::free(block); }};
#endif
}

// An ordinary store first reads the line that it overwrites, which doubles the traffic. This
// copies what it can without that, and returns how many bytes. A `step` of 0 repeats one line.
int64_t stream([[maybe_unused]] char* to, [[maybe_unused]] const char* from,
               [[maybe_unused]] int64_t bytes, [[maybe_unused]] int64_t step) {
    int64_t done = 0;
#ifdef __SSE2__
    if (bytes <= 4 * cache_line) return 0;
    done = -reinterpret_cast<uintptr_t>(to) % cache_line;
    std::memcpy(to, from, done);
    for (; done + cache_line <= bytes; done += cache_line) {
        for (int i = 0; i < cache_line / 16; ++i) {
            _mm_stream_si128(
                reinterpret_cast<__m128i*>(to + done) + i,
                _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done * step) + i));
        }
    }
    _mm_sfence();
#endif
    return done;
}

std::vector<int64_t> system_limits(Device&, const std::string& root) {
    return {available_memory(root), core_quota(root)};
}

}  // namespace

Error host_shortage(int64_t bytes, std::string purpose) {
    if (!system_has(bytes))
        purpose += ": less seems to be free. To try anyway, start with NPSPARSE_MEMORY_CHECK=0";
    return out_of_memory(bytes, "cpu" + purpose);
}

PoolSizes Device::pool_sizes() { return pool->sizes(); }

void Device::release_cached_memory() { pool->empty(); }

void Device::set_pool_limit(int64_t bytes) { pool->set_limit(bytes); }

std::shared_ptr<void> allocate_host(int64_t bytes) {
    if (bytes < smallest_pooled) {
        if (auto block = from_heap(bytes)) return block;
        pool->empty();
        if (auto block = from_heap(bytes)) return block;
    } else if (bytes < INT64_MAX / 2) {
        if (auto block = pool->take(round_up(bytes, page))) return block;
    }
    throw host_shortage(bytes);
}

void require_host_memory(int64_t bytes) {
    if (bytes >= bytes_between_checks && !system_has(bytes - pool->sizes().cached))
        throw host_shortage(bytes);
}

void write_out(Array& array, int64_t first, const void* from, int64_t count) {
    char* const to = array.out<char>() + first * width_of(array.dtype);
    const char* const source = static_cast<const char*>(from);
    const int64_t bytes = count * width_of(array.dtype);
    const int64_t done = array.bytes() >= smallest_streamed ? stream(to, source, bytes, 1) : 0;
    copy_bytes(to + done, source + done, bytes - done);
}

void stream_zeros(char* to, int64_t bytes) {
    static constexpr char zeros[cache_line] = {};
    const int64_t done = stream(to, zeros, bytes, 0);
    std::memset(to + done, 0, bytes - done);
}

NPS_PRIMITIVE(system_limits);

}  // namespace nps
