// Kernel launches. Blocks run one at a time, in an order drawn from the seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "src/sim/failure.h"

namespace nps::sim {

struct Launch {
    Launch(int64_t blocks, size_t dynamic_ub_bytes, void* stream, const char* name = "kernel")
        : blocks(blocks), dynamic_ub_bytes(dynamic_ub_bytes), stream(stream), name(name) {}

    int64_t blocks;
    size_t dynamic_ub_bytes;
    void* stream;
    const char* name;
};

// Checks the launch as the runtime would, and queues `block` to run once for each block.
void enqueue_kernel(const Launch& launch, std::function<void()> block);

// Stands for `entry<<<blocks, ub, stream>>>`: calling the result queues the kernel.
template <class... Parameters>
auto operator*(void (*entry)(Parameters...), Launch launch) {
    return [=](Parameters... arguments) { enqueue_kernel(launch, [=] { entry(arguments...); }); };
}

}  // namespace nps::sim
