// Each `wrong_*` function breaks one rule of the device compiler, and no other function breaks any.
// Those that clang itself rejects are compiled only when their macro is defined.
#include <algorithm>

#include "kernels/common/kernel.h"
#include "src/sim/tensor/api/selection.h"
#include "src/sim/tensor/api/tpipe.h"

using namespace nps;

struct Pair {
    float first, second;
};

struct Tally {
    int32_t count = 0;
};

constexpr int32_t kTable[] = {3, 1, 4, 1};

#define KEPT __attribute__((used))

__aicore__ inline int32_t scalar_helper(int32_t x) { return x; }
NPS_DEVICE int32_t thread_helper(int32_t x) { return x; }
inline int32_t host_helper(int32_t x) { return x; }

KEPT NPS_DEVICE float right_arithmetic(float x, uint32_t n) {
    return x * 0.5f + static_cast<float>(static_cast<int64_t>(n));
}

KEPT NPS_DEVICE void right_accesses(In<Pair> from, Shared<float> to, Out<uint32_t> count) {
    const In<float> parts = reinterpret_cast<In<float>>(from + 1);
    store(to, thread_helper(threadIdx.x), load(parts, 0) + load(&from->second, 0));
    asc_syncthreads();
    asc_atomic_add(count, asc_ballot(load(to, 0) > 0.0f));
}

__simt_vf__ __launch_bounds__(256) inline void bounded_threads(Out<int32_t> out, Shared<float>) {
    int32_t local[8] = {1, 2};
    store(out, 0, local[threadIdx.x % 8]);
}

__global__ __vector__ void right_entry(Out<int32_t> out) {
    SharedMemory shared;
    const Shared<float> array = shared.take<float>(scalar_helper(AscendC::GetBlockNum()));
    asc_vf_call<bounded_threads>(dim3(256), out, array);
}

KEPT NPS_DEVICE float wrong_literal(float x) { return x * 0.1; }
KEPT NPS_DEVICE float wrong_from_unsigned(uint32_t n) { return n; }
KEPT NPS_DEVICE uint32_t wrong_to_unsigned(float x) { return x; }
KEPT NPS_DEVICE uint64_t wrong_wide_integer(uint64_t n) { return __uint128_t{n} * n >> 64; }
KEPT NPS_DEVICE float wrong_space_cast(Out<float> p) { return load((Shared<float>)p, 0); }
KEPT NPS_DEVICE void wrong_atomic(Out<int32_t> p) { __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
KEPT NPS_DEVICE float wrong_raw_load(In<float> p) { return p[1]; }
KEPT NPS_DEVICE void wrong_raw_store(Shared<float> p) { *p = 1.0f; }
KEPT NPS_DEVICE float wrong_raw_field(In<Pair> p) { return p->second; }
KEPT NPS_DEVICE void wrong_raw_copy(Out<Pair> p) { __builtin_memcpy(p, p + 1, 8); }
KEPT NPS_DEVICE int32_t wrong_scalar_callee(int32_t x) { return scalar_helper(x); }
KEPT NPS_DEVICE int32_t wrong_scalar_intrinsic() { return AscendC::GetBlockIdx(); }
KEPT __aicore__ int32_t wrong_thread_callee(int32_t x) { return thread_helper(x); }
KEPT __aicore__ uint32_t wrong_thread_index() { return threadIdx.x; }
KEPT NPS_DEVICE int32_t wrong_implicit_constructor() { return Tally().count; }
KEPT NPS_DEVICE int32_t wrong_pointer_call(int32_t (*function)()) { return function(); }
KEPT NPS_DEVICE int32_t wrong_recursion(int32_t n) { return n < 2 ? 1 : wrong_recursion(n - 1); }
KEPT NPS_DEVICE int32_t wrong_table(int32_t i) { return kTable[i]; }

KEPT NPS_DEVICE int32_t wrong_lambda(int32_t x) {
    return [x] { return x; }();
}

KEPT NPS_DEVICE int32_t wrong_static() {
    static int32_t calls;
    return ++calls;
}

KEPT NPS_DEVICE float wrong_stack(int32_t i) {
    float local[300];
    return local[i] = 0.0f;
}

KEPT __simt_vf__ void wrong_stack_pointer(int32_t*) {}
__global__ void wrong_core_type() {}
__global__ __vector__ void wrong_direct_call(Out<int32_t> out) { bounded_threads(out, nullptr); }

__global__ __vector__ void wrong_thread_count(Out<int32_t> out) {
    asc_vf_call<bounded_threads>(dim3(512), out, nullptr);
}

namespace {
struct Hidden {};
}  // namespace

template <class Kernel>
__global__ __vector__ void wrong_anonymous_argument() {}
auto* const started = wrong_anonymous_argument<Hidden>;
void* start() { return reinterpret_cast<void*>(started); }

KEPT NPS_DEVICE float wrong_contraction(float a, float b) {
#pragma clang fp contract(on)
    return a * b + a;
}

KEPT NPS_DEVICE float wrong_aliasing(In<float> from) { return *from; }

struct wrong_pipe_holder {
    __aicore__ wrong_pipe_holder() {}
    AscendC::TPipe pipe;
};

__global__ __vector__ void holds_a_pipe() { wrong_pipe_holder holder; }
__global__ __vector__ void right_pipe() { AscendC::TPipe pipe; }

#ifdef NEWER_NAME
__aicore__ void newer(AscendC::LocalTensor<uint8_t> bits, AscendC::LocalTensor<float> values) {
    AscendC::Compares(bits, values, 0.0f, AscendC::CMPMODE::EQ, 64);
}
#endif

#ifdef DROPPED_QUALIFIER
NPS_DEVICE const float* dropped(In<float> p) { return p; }
#endif

#ifdef MIXED_QUALIFIERS
NPS_DEVICE Shared<float> mixed(Out<float> p) { return reinterpret_cast<Shared<float>>(p); }
#endif

#ifdef STRUCT_LOAD
NPS_DEVICE Pair whole(In<Pair> p) { return *p; }
#endif

#ifdef STRUCT_STORE
NPS_DEVICE void whole(Out<Pair> p, Pair value) { *p = value; }
#endif

#ifdef UNMARKED_CALLEE
NPS_DEVICE int32_t unmarked(int32_t x) { return host_helper(x); }
#endif

#ifdef STANDARD_LIBRARY
NPS_DEVICE int32_t standard(int32_t x) { return std::min(x, 1); }
#endif

#ifdef DEVICE_CALL_ON_THE_HOST
int32_t on_host(int32_t x) { return thread_helper(x); }
#endif

#ifdef HEAP
KEPT NPS_DEVICE float* heap() { return new float; }
#endif

#ifdef STRUCT_ARGUMENT
__simt_vf__ inline void takes_pair(Pair) {}
__global__ __vector__ void passes_pair(Pair pair) { asc_vf_call<takes_pair>(dim3(1), pair); }
#endif
