#include "src/sim/tensor/api/tpipe.h"

#include <exception>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/pipes.h"

namespace nps::sim {
namespace {

constexpr int kMostBuffers = 64;

struct Pipe {
    int64_t used_bytes = 0;
    int buffers = 0;
} pipe;

}  // namespace

void open_pipe(AscendC::TPipe* owner) {
    if (live_pipe) fail("a kernel can have only one live TPipe");
    live_pipe = owner;
    AscendC::InitSocState();
}

void close_pipe() {
    live_pipe = nullptr;
    pipe = {};
    if (std::uncaught_exceptions() == 0) pipe_barrier(PIPE_ALL);
}

Local reserve_buffer(AscendC::TPosition position, int64_t bytes) {
    if (buffer_at(position) != Buffer::ub) fail("the model's TPipe manages UB only");
    if (++pipe.buffers > kMostBuffers) fail("a TPipe has at most %d buffers", kMostBuffers);
    const Local buffer =
        place_tensor(position, Scalar::u8, pipe.used_bytes, blocks_in(bytes) * kBlockBytes);
    pipe.used_bytes = buffer.end;
    return buffer;
}

Local part_of_buffer(const Local& buffer, int64_t offset, int64_t bytes) {
    if (buffer.begin + offset + bytes > buffer.end) fail("GetWithOffset leaves its TBuf");
    return place_tensor(buffer.position, buffer.type, buffer.begin + offset, bytes);
}

}  // namespace nps::sim

AscendC::TPipe* GetTPipePtr() {
    nps::sim::require_pipe("GetTPipePtr");
    return nps::sim::live_pipe;
}
