// Launches, UB, barriers, warp calls and atomics.
#include "tests/ascend/kernels/cases.h"

namespace nps {
namespace {

constexpr uint32_t kThreads = 80;  // two and a half warps
constexpr size_t kSharedBytes = 2 * shared_bytes<int32_t>(kThreads);

using Body = int32_t(int32_t thread, Shared<int32_t> shared, bool wrong);

template <Body body>
__simt_vf__ inline void run_body(Out<int32_t> out, Shared<int32_t> shared, bool wrong) {
    store(out, threadIdx.x, body(threadIdx.x, shared, wrong));
}

template <Body body>
__global__ __vector__ void entry(Out<int32_t> out, uint32_t threads, bool wrong) {
    SharedMemory memory;
    const Shared<int32_t> shared = memory.take<int32_t>(kThreads);
    memory.take<int32_t>(kThreads);
    asc_vf_call<run_body<body>>(dim3(threads), out, shared, wrong);
}

template <Body body>
Numbers run(Device& device, bool wrong, int64_t blocks = 2, size_t ub_bytes = kSharedBytes,
            uint32_t threads = kThreads) {
    Array out = device.allocate(kThreads, DType::int32);
    NPS_LAUNCH(device, "case", (entry<body>), blocks, ub_bytes, out.out<int32_t>(), threads, wrong);
    return fetch(device, out);
}

#define THREAD_CASE(name)                                                   \
    NPS_DEVICE int32_t name##_body(int32_t, Shared<int32_t>, bool);         \
    CASE(name) { return run<name##_body>(device, wrong); }                  \
    NPS_DEVICE int32_t name##_body([[maybe_unused]] int32_t thread,         \
                                   [[maybe_unused]] Shared<int32_t> shared, \
                                   [[maybe_unused]] bool wrong)

NPS_DEVICE int32_t identity(int32_t thread, Shared<int32_t>, bool) { return thread; }

CASE(no_blocks) { return run<identity>(device, false, wrong ? 0 : 1); }
CASE(too_many_blocks) { return run<identity>(device, false, wrong ? 65536 : 300); }
CASE(too_much_ub) { return run<identity>(device, false, 1, 216 * 1024 + wrong); }
CASE(ub_overflow) { return run<identity>(device, false, 1, kSharedBytes - wrong); }
CASE(no_threads) { return run<identity>(device, false, 1, kSharedBytes, wrong ? 0 : kThreads); }
CASE(too_many_threads) {
    return run<identity>(device, false, 1, kSharedBytes, wrong ? 2049 : kThreads);
}

THREAD_CASE(store_into_the_next_ub_array) {
    store(shared, thread + wrong, thread);
    return thread;
}

THREAD_CASE(return_before_a_barrier) {
    if (wrong && thread == 40) return thread;
    asc_syncthreads();
    return thread;
}

THREAD_CASE(two_barriers) {
    if (wrong && thread < 32) {
        asc_syncthreads();
    } else {
        asc_syncthreads();
    }
    return thread;
}

THREAD_CASE(two_warp_calls) {
    if (wrong && thread % 2 == 0) return asc_shfl_xor(thread, 0);
    return asc_shfl_xor(thread, 0);
}

THREAD_CASE(odd_shuffle_width) { return asc_shfl_xor(thread, 0, wrong ? 12 : 16); }

THREAD_CASE(wide_atomic_in_ub) {
    if (wrong) asc_atomic_add(reinterpret_cast<Shared<int64_t>>(shared), int64_t{1});
    asc_atomic_add(shared, 1);
    return thread;
}

THREAD_CASE(scalar_call_in_a_thread) {
    return thread + 0 * (wrong ? AscendC::GetBlockIdx() : blockIdx.x);
}

__global__ __vector__ void wait_in_entry(bool wrong) {
    if (wrong) asc_syncthreads();
}

CASE(barrier_in_scalar_code) {
    NPS_LAUNCH(device, "case", (wait_in_entry), 1, 0, wrong);
    return run<identity>(device, false);
}

THREAD_CASE(missing_barrier) {
    store(shared, kThreads - 1 - thread, static_cast<int32_t>(kThreads - 1 - thread));
    if (!wrong) asc_syncthreads();
    return load(shared, thread);
}

THREAD_CASE(read_of_fresh_ub) {
    if (!wrong) store(shared, thread, thread);
    const int32_t found = load(shared, thread);
    store(shared, thread, thread);
    return found;
}

// The last warp has 16 lanes.
THREAD_CASE(read_of_an_inactive_lane) { return asc_shfl_xor(thread, wrong ? 16 : 0); }

THREAD_CASE(shuffle) { return asc_shfl(thread, 11, 8); }
THREAD_CASE(shuffle_up) { return asc_shfl_up(int64_t{thread} << 32, 3, 16) >> 32; }
THREAD_CASE(shuffle_xor) { return asc_shfl_xor(static_cast<float>(thread), 5); }
THREAD_CASE(rank_by_ballot) {
    return __popc(asc_ballot(thread % 3 == 0) & ((1u << thread % 32) - 1));
}
THREAD_CASE(active_lanes) { return thread % 4 == 0 ? 0 : __popc(asc_ballot(true)); }
THREAD_CASE(warp_maximum) { return asc_reduce_max(thread - 100); }

THREAD_CASE(atomics) {
    if (thread < 4) store(shared, thread, 0);
    asc_syncthreads();
    asc_atomic_add(shared, thread);
    asc_atomic_max(shared + 1, thread);
    asc_atomic_or(shared + 2, 1 << thread % 8);
    asc_atomic_cas(shared + 3, thread == 7 ? 0 : -1, thread);
    asc_syncthreads();
    return load(shared, thread % 4);
}

// Each block and each thread notes how many came before it.
__simt_vf__ inline void take_ticket(Out<int32_t> tickets) {
    store(tickets, 1 + blockIdx.x * blockDim.x + threadIdx.x, asc_atomic_add(tickets, 1));
}

__global__ __vector__ void take_tickets(Out<int32_t> tickets) {
    asc_vf_call<take_ticket>(dim3(128), tickets);
}

CASE(order) {
    Array tickets = device.allocate(1 + 8 * 128, DType::int32);
    device.zero(tickets);
    NPS_LAUNCH(device, "order", (take_tickets), 8, 0, tickets.out<int32_t>());
    return fetch(device, tickets.slice(1, tickets.size));
}

}  // namespace
}  // namespace nps
