// Device memory. A device address is no host address: it names a region and an offset in it, and
// lies where neither x86-64 nor aarch64 maps user memory, so dereferencing one crashes. Every
// access goes through resolve() or element(), which check it against the region.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "src/sim/timing/hooks.h"

namespace nps::sim {

// Fresh memory holds this byte: negative as an integer, near the largest magnitude as a float of
// any width, and no sentinel that a kernel is likely to test for.
inline constexpr int kPoison = 0xFB;

inline constexpr int kCards = 2;

inline constexpr int kOffsetBits = 36;
inline constexpr size_t kRegionCount = size_t{1} << 19;

struct Region {
    uintptr_t address;
    size_t usable;  // zero once freed
    char* storage;
    size_t capacity;
    uint64_t* traffic;  // where element() counts
    uint8_t card;
    uint8_t touched;  // the Directions in which the running task has accessed it
    uint64_t marked;  // the turn of the last limit_global()
};

enum class Direction : uint8_t { read = 1, write = 2 };

extern __attribute__((visibility("hidden"))) Region regions[kRegionCount];

inline Region& region_of(const void* pointer) {
    return regions[(reinterpret_cast<uintptr_t>(pointer) >> kOffsetBits) % kRegionCount];
}

void first_touch(Region& region, Direction access);

// Checks that the running task's access to a live region is in order; see ordering.h.
inline __attribute__((always_inline)) void touch_global(const void* pointer, Direction access) {
    Region& region = region_of(pointer);
    if ((region.touched & static_cast<uint8_t>(access)) == 0) first_touch(region, access);
}

[[noreturn]] void fail_access(const void* pointer, int64_t offset, size_t bytes, const char* what);

// The host's view of `bytes` bytes at a device address. `what` names the access in a failure.
char* resolve(const void* pointer, size_t bytes, const char* what);

// The host's view of array[i], which must be aligned and inside the region of `array`.
template <class T>
inline __attribute__((always_inline)) T& element(T* array, int64_t i, const char* what,
                                                 timing::Use use = std::is_const_v<T>
                                                                       ? timing::Use::load
                                                                       : timing::Use::store) {
    constexpr int shift = __builtin_ctz(sizeof(T));
    const Region& region = region_of(array);
    const uint64_t step = static_cast<uint64_t>(i) << shift;
    const uint64_t offset = reinterpret_cast<uintptr_t>(array) - region.address + step;
    // Rotating moves misaligned bits to the top, so that one compare makes both checks.
    const uint64_t position = offset >> shift | offset << (-shift & 63);
    if (position >= region.usable >> shift) fail_access(array, step, sizeof(T), what);
    touch_global(array, std::is_const_v<T> ? Direction::read : Direction::write);
    *region.traffic += sizeof(T);
    if (timing::active) timing::thread_access(array + i, use);
    return *reinterpret_cast<T*>(region.storage + offset);
}

bool is_device_address(const void* pointer);
bool is_on_chip(const void* pointer);

void* allocate_global(size_t bytes, int card);
void free_global(void* pointer);
size_t global_bytes_in_use(int card);

// Makes the first `bytes` of an allocation fresh, and the rest of it off limits. Streams may
// bring the requests out of turn: then one that takes the memory away is dropped.
void limit_global(void* pointer, size_t bytes, uint64_t turn);

// Gives the next block `bytes` of fresh dynamic UB, and withdraws the last block's arrays.
void reset_dynamic_ub(size_t bytes);

// Bytes [offset, offset + bytes) of the block's dynamic UB, as a region of their own.
void* dynamic_ub_array(size_t offset, size_t bytes);

}  // namespace nps::sim
