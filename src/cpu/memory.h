#pragma once

#include <cstdint>
#include <memory>

#include "src/backend/array.h"
#include "src/backend/error.h"

namespace nps {

// Gives the size, and the way round our estimate of free memory if that is what refuses it.
Error host_shortage(int64_t bytes, std::string purpose = "");

// Uninitialised memory, aligned to a cache line. Throws that Error.
std::shared_ptr<void> allocate_host(int64_t bytes);

// Throws it unless so many more bytes, in however many arrays, can be had.
void require_host_memory(int64_t bytes);

// Copies `count` elements to array[first...], past the caches if the array is too large for them.
void write_out(Array& array, int64_t first, const void* from, int64_t count);

// Clears memory without bringing it into the cache, where the processor has a way.
void stream_zeros(char* to, int64_t bytes);

}  // namespace nps
