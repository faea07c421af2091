// The on-chip buffers of the running block, and the last accesses to each 32 bytes of them.
#pragma once

#include <cstdint>

#include "src/sim/tensor/operands.h"

namespace AscendC {
class TPipe;
}

namespace nps::sim {

inline constexpr int64_t kBlockBytes = 32;

constexpr int64_t blocks_in(int64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

enum class Buffer : uint8_t { ub, l1, l0a, l0b, l0c, none };

// The TPipe that hands out the buffers, if the kernel has one.
inline AscendC::TPipe* live_pipe = nullptr;

// For the calls that take event ids or scratch from the TPipe behind the kernel's back.
void require_pipe(const char* user);

Buffer buffer_at(AscendC::TPosition position);

// A tensor of `bytes` at `begin`; fails if the chip's buffer is too small for it.
Local place_tensor(AscendC::TPosition position, Scalar type, int64_t begin, int64_t bytes);

// Fails unless the current instruction's operand called `role` is in `buffer` and aligned.
void require_operand(const char* role, const Local& tensor, Buffer buffer,
                     int64_t alignment = kBlockBytes);

// Fails if the first bytes of two tensors in one buffer overlap.
void require_apart(const Local& one, int64_t one_bytes, const Local& other, int64_t other_bytes);

// The current instruction's accesses, by byte offset in the tensor. `reread` alone may see what an
// earlier repeat of the same instruction wrote.
const char* read(const Local& tensor, int64_t offset, int64_t bytes);
const char* reread(const Local& tensor, int64_t offset, int64_t bytes);
char* write(const Local& tensor, int64_t offset, int64_t bytes);

// Leaves every buffer poisoned and never accessed.
void reset_buffers();

}  // namespace nps::sim
