#include "src/sim/memory.h"

#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "acl/acl.h"
#include "src/sim/chip.h"
#include "src/sim/counters.h"
#include "src/sim/failure.h"

namespace nps::sim {

Region regions[kRegionCount];

namespace {

static_assert(kLargestRegion == size_t{1} << (kOffsetBits - 1));

// Bit 55 set with bit 63 clear is non-canonical on x86-64 and belongs to the kernel on aarch64.
constexpr uintptr_t kDeviceBit = uintptr_t{1} << 55;
constexpr int kGenerationShift = 56;
constexpr uintptr_t kGenerations = 128;

// Region 0 stays empty, for null. The next ones are a block's UB arrays, the rest allocations.
constexpr size_t kFirstUbRegion = 1;
constexpr size_t kFirstGlobalRegion = 65;

// A freed region waits behind this many others, and returns with a new generation in its address.
constexpr size_t kQuarantine = 1024;

size_t bytes_in_use[kCards];
size_t unused_region = kFirstGlobalRegion;
std::deque<size_t>& freed_regions = *new std::deque<size_t>;

alignas(64) char ub_storage[256 * 1024];
size_t ub_declared = 0;
size_t ub_arrays = 0;

// A region starts in the middle of its addresses, so that a pointer just before it still names it.
void* open_region(size_t index, char* storage, size_t bytes) {
    Region& region = regions[index];
    const uintptr_t generation = ((region.address >> kGenerationShift) + 1) % kGenerations;
    const bool on_chip = index < kFirstGlobalRegion;
    region = {generation << kGenerationShift | kDeviceBit | index << kOffsetBits | kLargestRegion,
              bytes, storage, bytes, on_chip ? &traffic.on_chip : &traffic.scalar};
    // No other task sees a block's UB, so there is no order to check.
    if (on_chip) region.touched = UINT8_MAX;
    std::memset(storage, kPoison, bytes);
    return reinterpret_cast<void*>(region.address);
}

void close_region(Region& region) { region = {region.address, 0, nullptr, 0, nullptr}; }

size_t take_region_index() {
    if (freed_regions.size() <= kQuarantine && unused_region < kRegionCount) return unused_region++;
    const size_t index = freed_regions.front();
    freed_regions.pop_front();
    return index;
}

bool starts_allocation(const void* pointer) {
    const Region& region = region_of(pointer);
    return region.storage != nullptr && !is_on_chip(pointer) &&
           region.address == reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace

bool is_device_address(const void* pointer) {
    return (reinterpret_cast<uintptr_t>(pointer) & kDeviceBit) != 0;
}

bool is_on_chip(const void* pointer) {
    return is_device_address(pointer) && &region_of(pointer) < regions + kFirstGlobalRegion;
}

void fail_access(const void* pointer, int64_t offset, size_t bytes, const char* what) {
    if (!is_device_address(pointer))
        fail("%s through %p, which is no device address", what, pointer);
    const Region& region = region_of(pointer);
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    if (region.storage == nullptr || (address ^ region.address) >> kOffsetBits != 0) {
        fail("%s of memory that has been freed", what);
    }
    const uint64_t start = address - region.address + offset;
    if (start <= region.usable && bytes <= region.usable - start) {
        fail("misaligned %s of %zu bytes at offset %" PRIu64, what, bytes, start);
    }
    if (region.usable == 0 && region.capacity != 0) {
        fail("%s of memory that has been freed to the cache", what);
    }
    fail("out-of-bounds %s of %zu bytes at offset %" PRId64 " of %s of %zu bytes", what, bytes,
         static_cast<int64_t>(start), is_on_chip(pointer) ? "a UB array" : "an allocation",
         region.usable);
}

char* resolve(const void* pointer, size_t bytes, const char* what) {
    const Region& region = region_of(pointer);
    const uint64_t offset = reinterpret_cast<uintptr_t>(pointer) - region.address;
    if (offset > region.usable || bytes > region.usable - offset) {
        fail_access(pointer, 0, bytes, what);
    }
    return region.storage + offset;
}

void* allocate_global(size_t bytes, int card) {
    const size_t available = chip().memory_bytes - bytes_in_use[card];
    const bool has_region = unused_region < kRegionCount || !freed_regions.empty();
    void* storage = bytes <= available && has_region ? std::malloc(bytes) : nullptr;
    if (storage == nullptr) {
        refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "no room for %zu bytes; %zu of %zu are free", bytes,
               available, chip().memory_bytes);
    }
    bytes_in_use[card] += bytes;
    void* const pointer = open_region(take_region_index(), static_cast<char*>(storage), bytes);
    region_of(pointer).card = card;
    return pointer;
}

void free_global(void* pointer) {
    if (!starts_allocation(pointer)) {
        refuse(ACL_ERROR_INVALID_PARAM, "%p is not the start of a live allocation", pointer);
    }
    Region& region = region_of(pointer);
    freed_regions.push_back(&region - regions);
    bytes_in_use[region.card] -= region.capacity;
    std::free(region.storage);
    close_region(region);
}

size_t global_bytes_in_use(int card) { return bytes_in_use[card]; }

void limit_global(void* pointer, size_t bytes, uint64_t turn) {
    // The block may have gone back to the runtime since the request was queued.
    if (!starts_allocation(pointer)) return;
    Region& region = region_of(pointer);
    if (bytes > region.capacity) {
        fail("%zu bytes were handed out from an allocation of %zu", bytes, region.capacity);
    }
    if (bytes == 0 && turn < region.marked) return;
    if (bytes > 0) touch_global(pointer, Direction::write);
    region.marked = turn;
    region.usable = bytes;
    std::memset(region.storage, kPoison, bytes);
}

void reset_dynamic_ub(size_t bytes) {
    for (; ub_arrays > 0; --ub_arrays) close_region(regions[kFirstUbRegion + ub_arrays - 1]);
    ub_declared = bytes;
}

void* dynamic_ub_array(size_t offset, size_t bytes) {
    if (offset > ub_declared || bytes > ub_declared - offset) {
        fail("UB overflow: an array of %zu bytes at offset %zu, but the launch asked for %zu",
             bytes, offset, ub_declared);
    }
    if (kFirstUbRegion + ub_arrays == kFirstGlobalRegion) {
        fail("the model tracks at most %zu UB arrays in a block", ub_arrays);
    }
    return open_region(kFirstUbRegion + ub_arrays++, ub_storage + offset, bytes);
}

}  // namespace nps::sim
