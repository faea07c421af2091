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

inline constexpr int kOffsetBits = 36;
inline constexpr size_t kRegionCount = size_t{1} << 19;

struct Region {
    uintptr_t address;
    size_t usable;  // zero once freed
    char* storage;
    size_t capacity;
    uint64_t* traffic;  // where element() counts
};

extern __attribute__((visibility("hidden"))) Region regions[kRegionCount];

inline Region& region_of(const void* pointer) {
    return regions[(reinterpret_cast<uintptr_t>(pointer) >> kOffsetBits) % kRegionCount];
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
    *region.traffic += sizeof(T);
    if (timing::active) timing::thread_access(array + i, use);
    return *reinterpret_cast<T*>(region.storage + offset);
}

bool is_device_address(const void* pointer);
bool is_on_chip(const void* pointer);

void* allocate_global(size_t bytes);
void free_global(void* pointer);
size_t global_bytes_in_use();

// Makes the first `bytes` of an allocation fresh, and the rest of it off limits.
void limit_global(void* pointer, size_t bytes);

// Gives the next block `bytes` of fresh dynamic UB, and withdraws the last block's arrays.
void reset_dynamic_ub(size_t bytes);

// Bytes [offset, offset + bytes) of the block's dynamic UB, as a region of their own.
void* dynamic_ub_array(size_t offset, size_t bytes);

}  // namespace nps::sim
