#pragma once

#include "kernel_operator.h"
#include "src/ascend/stream.h"

// Queues `entry`, a __global__ function in parentheses, on the stream of `device`. `name` is what
// profile() shows. There must be 1 to 65535 blocks; each gets `ub_bytes` of dynamic UB,
// which only the 950 has.
#define NPS_LAUNCH(device, name, entry, blocks, ub_bytes, ...)                             \
    do {                                                                                   \
        NPS_CHECK_UB(ub_bytes);                                                            \
        ::nps::Stream& nps_stream = (device).stream();                                     \
        const ::nps::Stream::Launch nps_launch(nps_stream, name);                          \
        NPS_START_KERNEL(name, entry, blocks, ub_bytes, nps_stream.handle(), __VA_ARGS__); \
        nps_launch.check();                                                                \
    } while (false)

#define NPS_UNWRAP(...) __VA_ARGS__

// In CANN 8.5 a launch's second argument is a reserved pointer.
#ifdef NPS_ASCEND910B
#define NPS_CHECK_UB(ub_bytes) static_assert((ub_bytes) == 0, "the 910B has no dynamic UB")
#define NPS_UB_ARGUMENT(ub_bytes) nullptr
#else
#define NPS_CHECK_UB(ub_bytes)
#define NPS_UB_ARGUMENT(ub_bytes) static_cast<uint32_t>(ub_bytes)
#endif

#if defined(NPS_DEVICE_RULES)

// Only instantiates the kernel: clang, unlike bisheng, will not pass T* for __gm__ T*.
#define NPS_START_KERNEL(name, entry, blocks, ub_bytes, stream, ...) \
    [](auto...) {}(&NPS_UNWRAP entry, blocks, ub_bytes, stream, __VA_ARGS__)

#elif defined(NPS_PLAIN_LAUNCH)

#include "src/sim/core.h"

#define NPS_START_KERNEL(name, entry, blocks, ub_bytes, stream, ...) \
    (NPS_UNWRAP entry * ::nps::sim::Launch(blocks, ub_bytes, stream, name))(__VA_ARGS__)

#else

// clang-format off
#define NPS_START_KERNEL(name, entry, blocks, ub_bytes, stream, ...)                               \
    NPS_UNWRAP entry<<<static_cast<uint32_t>(blocks), NPS_UB_ARGUMENT(ub_bytes), stream>>>(__VA_ARGS__)
// clang-format on

#endif
