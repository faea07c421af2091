// Global memory as copy engines and scalar code see it. A scalar load goes through the core's own
// cache unless it asks not to, and nothing keeps that coherent. The model has no cached store.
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

}  // namespace nps::sim
