#include "tests/ascend/kernels/tensor/bench.h"

#include <numeric>

namespace nps {
namespace {

constexpr int32_t kSize = Bench::kSize;

__global__ __vector__ void bench_entry(void (*body)(Bench&, bool), float* input, float* results,
                                       bool wrong) {
    Bench bench;
    bench.input.SetGlobalBuffer(input);
    bench.shared_pointer = results + kSize;
    bench.shared.SetGlobalBuffer(bench.shared_pointer);
    for (int32_t i = 0; i < kSize; ++i) {
        bench.a.SetValue(i, i * 37 % 64);
        bench.b.SetValue(i, i + 1);
        bench.c.SetValue(i, 0);
    }
    PipeBarrier<PIPE_ALL>();
    body(bench, wrong);
    PipeBarrier<PIPE_ALL>();
    GlobalTensor<float> output;
    output.SetGlobalBuffer(results);
    if (GetBlockIdx() == 0) DataCopy(output, bench.c, kSize);
}

}  // namespace

Numbers run_on_bench(Device& device, void (*body)(Bench&, bool), int blocks, bool wrong) {
    float values[kSize];
    std::iota(values, values + kSize, 1.0f);
    Array input = device.allocate(kSize, DType::float32);
    Array results = device.allocate(2 * kSize, DType::float32);
    device.stream().upload(input.data, values, sizeof values);
    device.zero(results);
    NPS_LAUNCH(device, "bench", (bench_entry), blocks, 0, body, input.out<float>(),
               results.out<float>(), wrong);
    return fetch(device, results);
}

}  // namespace nps
