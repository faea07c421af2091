// A case on the 910B's vector cores. It starts with a[i] = 37 i mod 64, b[i] = i + 1 and zeros in c
// and `shared`, with all pipes idle, and returns the bits of c and then of `shared`.
#pragma once

#include "tests/ascend/kernels/cases.h"

namespace nps {

using namespace AscendC;

struct Bench {
    static constexpr int32_t kSize = 512;

    template <class T, TPosition position = TPosition::VECIN>
    LocalTensor<T> take(uint32_t count) {
        TBuf<position> buffer;
        pipe.InitBuffer(buffer, count * sizeof(T));
        return buffer.template Get<T>();
    }

    TPipe pipe;
    LocalTensor<float> a = take<float>(kSize);
    LocalTensor<float> b = take<float>(kSize);
    LocalTensor<float> c = take<float>(kSize);
    GlobalTensor<float> input;  // holds the same as b
    GlobalTensor<float> shared;
    float* shared_pointer;
};

template <HardEvent event>
void order() {
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

Numbers run_on_bench(Device& device, void (*body)(Bench&, bool), int blocks, bool wrong);

#define BENCH_CASE_ON(blocks, name)                                         \
    void name##_body(Bench&, bool);                                         \
    CASE(name) { return run_on_bench(device, name##_body, blocks, wrong); } \
    void name##_body([[maybe_unused]] Bench& on, [[maybe_unused]] bool wrong)

#define BENCH_CASE(name) BENCH_CASE_ON(1, name)

// A kernel that sets up nothing, and returns nothing.
#define BARE_CASE(name)                                         \
    void name##_entry(bool);                                    \
    CASE(name) {                                                \
        NPS_LAUNCH(device, #name, (name##_entry), 1, 0, wrong); \
        device.stream().synchronize();                          \
        return {};                                              \
    }                                                           \
    void name##_entry([[maybe_unused]] bool wrong)

}  // namespace nps
