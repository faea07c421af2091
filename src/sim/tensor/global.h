// Global memory as copy engines and scalar code see it. A scalar access goes through the core's
// own write-back cache unless it asks not to; a copy never does. Nothing keeps the two coherent.
#pragma once

#include <cstdint>

#include "src/sim/tensor/operands.h"

namespace nps::sim {

// The current instruction's accesses, by byte offset in the tensor.
const char* read(const Global& tensor, int64_t offset, int64_t bytes);
char* write(const Global& tensor, int64_t offset, int64_t bytes);

// Forgets what earlier launches did.
void reset_global_history();

// Starts a block with an empty cache and no copy in flight.
void reset_cache();

// Fails if the block leaves a store in its cache.
void check_cache_clean();

}  // namespace nps::sim
