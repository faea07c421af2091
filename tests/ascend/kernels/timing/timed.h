// Kernels that are run for their modelled time alone. Their data is whatever memory holds.
#pragma once

#include <map>
#include <string>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "src/sim/core.h"
#include "src/sim/tensor/api/arithmetic.h"

namespace nps {

using namespace AscendC;

// Launches kernels; the last is the one that is timed. It does one `slice`-th of the case's work.
using TimedCase = void (*)(int64_t slice);

std::map<std::string, TimedCase>& timed_cases();

#define TIMED(name)                                                          \
    void name(int64_t);                                                      \
    const bool name##_is_listed = timed_cases().emplace(#name, name).second; \
    void name([[maybe_unused]] int64_t slice)

inline constexpr bool kIs950 = __NPU_ARCH__ == 3510;

// As in the vendor's samples.
inline constexpr int64_t kCores = kIs950 ? 64 : 48;

template <class T>
T* allocate(int64_t count) {
    void* memory = nullptr;
    aclrtMalloc(&memory, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
    return static_cast<T*>(memory);
}

template <class T>
GlobalTensor<T> global(T* array, bool past_l2 = false) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(array);
    if (past_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return tensor;
}

template <class T>
LocalTensor<T> local(uint32_t address, uint32_t count) {
    return {TPosition::VECIN, address, count};
}

template <HardEvent event>
void order() {
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

template <class Body>
void launch(int64_t blocks, Body body, size_t dynamic_ub_bytes = 0) {
    sim::enqueue_kernel({blocks, dynamic_ub_bytes, nullptr}, [body] {
        InitSocState();
        body();
        PipeBarrier<PIPE_ALL>();
    });
}

// Where the tiles of z = f(x, y) are in UB, for each of the buffers in turn.
struct Tiling {
    int64_t cores;
    uint32_t tile;  // floats
    uint32_t buffers;
    bool past_l2 = false;
    uint32_t skew = 0;  // bytes between x and y, which decide whether they share bank groups
};

template <class Compute>
void stream_tiles(int64_t size, Tiling tiling, Compute compute, size_t dynamic_ub_bytes = 0) {
    float *const x = allocate<float>(size), *const y = allocate<float>(size);
    float* const z = allocate<float>(size);
    const auto body = [=] {
        const uint32_t tile = tiling.tile, bytes = 4 * tile;
        const int64_t share = size / tiling.cores / 128 * 128, first = GetBlockIdx() * share;
        const auto free_buffer = [](int32_t id) {
            SetFlag<HardEvent::V_MTE2>(id);
            SetFlag<HardEvent::MTE3_V>(id);
        };
        for (uint32_t id = 0; id < tiling.buffers; ++id) free_buffer(id);
        for (int64_t done = 0; done < share; done += tile) {
            const uint32_t id = done / tile % tiling.buffers, at = id * (3 * bytes + 512);
            const uint32_t count = std::min<int64_t>(tile, share - done);
            const auto a = local<float>(at, tile), b = local<float>(at + bytes + tiling.skew, tile);
            const auto c = local<float>(at + 2 * bytes + 512, tile);
            WaitFlag<HardEvent::V_MTE2>(id);
            DataCopy(a, global(x + first + done, tiling.past_l2), count);
            DataCopy(b, global(y + first + done, tiling.past_l2), count);
            order<HardEvent::MTE2_V>();
            WaitFlag<HardEvent::MTE3_V>(id);
            compute(c, a, b, count);
            order<HardEvent::V_MTE3>();
            DataCopy(global(z + first + done), c, count);
            free_buffer(id);
        }
        for (uint32_t id = 0; id < tiling.buffers; ++id) {
            WaitFlag<HardEvent::V_MTE2>(id);
            WaitFlag<HardEvent::MTE3_V>(id);
        }
    };
    launch(tiling.cores, body, dynamic_ub_bytes);
}

}  // namespace nps
