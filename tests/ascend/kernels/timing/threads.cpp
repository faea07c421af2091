// The published experiments on the 950's threads.
#include <random>
#include <vector>

#include "simt_api/asc_simt.h"
#include "tests/ascend/kernels/timing/timed.h"

namespace nps {
namespace {

constexpr int64_t kSide = 1024;

template <class T>
T get(const T* array, int64_t i) {
    return sim::element(array, i, "load");
}

template <class T>
void put(T* array, int64_t i, T value) {
    sim::element(array, i, "store") = value;
}

template <class Body>
void in_threads(uint32_t threads, Body body) {
    sim::run_threads(threads, 1, 1, [](void* call) { (*static_cast<Body*>(call))(); }, &body);
}

template <class Item>
void for_each_item(int64_t blocks, uint32_t threads, int64_t items, Item item) {
    launch(blocks, [=] {
        in_threads(threads, [=] {
            const int64_t first = blockIdx.x * threads + threadIdx.x;
            for (int64_t i = first; i < items; i += blocks * threads) item(i);
        });
    });
}

void gather(int64_t blocks) {
    constexpr int64_t kItems = 1024 * 2048, kValues = 2200000;
    std::vector<uint32_t> chosen(kItems);
    std::minstd_rand random;
    for (uint32_t& index : chosen) index = random() % kValues;
    uint32_t* const indices = allocate<uint32_t>(kItems);
    aclrtMemcpy(indices, 4 * kItems, chosen.data(), 4 * kItems, ACL_MEMCPY_HOST_TO_DEVICE);
    float *const in = allocate<float>(kValues), *const out = allocate<float>(kItems);
    for_each_item(blocks, 2048, kItems, [=](int64_t i) { put(out, i, get(in, get(indices, i))); });
}

void add_atomically(int64_t blocks, uint32_t threads, int64_t targets, bool keeps_results) {
    int32_t *const sums = allocate<int32_t>(targets), *const out =
                                                          allocate<int32_t>(blocks * threads);
    for_each_item(blocks, threads, blocks * threads, [=](int64_t i) {
        const int32_t before = asc_atomic_add(sums + i % targets, 1);
        if (keeps_results) put(out, i, before);
    });
}

}  // namespace

TIMED(gather_on_32_blocks) { gather(32); }
TIMED(gather_on_64_blocks) { gather(64); }
TIMED(gather_on_1024_blocks) { gather(1024); }

TIMED(copy_by_threads) {
    float *const in = allocate<float>(kSide * kSide), *const out = allocate<float>(kSide * kSide);
    for_each_item(kCores, 2048, kSide * kSide, [=](int64_t i) { put(out, i, get(in, i)); });
}

TIMED(transpose_directly) {
    float *const in = allocate<float>(kSide * kSide), *const out = allocate<float>(kSide * kSide);
    for_each_item(kCores, 2048, kSide * kSide,
                  [=](int64_t i) { put(out, i % kSide * kSide + i / kSide, get(in, i)); });
}

// Two padded tiles in turn, so that each needs one barrier.
TIMED(transpose_through_ub) {
    constexpr int64_t kPitch = 34, kTile = 32 * kPitch, kBytes = 2 * kTile * sizeof(float);
    float *const in = allocate<float>(kSide * kSide), *const out = allocate<float>(kSide * kSide);
    const auto body = [=] {
        float* const tiles = static_cast<float*>(sim::dynamic_ub_array(0, kBytes));
        in_threads(1024, [=] {
            const int64_t x = threadIdx.x % 32, y = threadIdx.x / 32;
            for (int64_t number = blockIdx.x; number < 32 * 32; number += kCores) {
                float* const tile = tiles + number / kCores % 2 * kTile;
                const int64_t top = number / 32 * 32, left = number % 32 * 32;
                put(tile, y * kPitch + x, get(in, (top + y) * kSide + left + x));
                asc_syncthreads();
                put(out, (left + y) * kSide + top + x, get(tile, x * kPitch + y));
            }
        });
    };
    launch(kCores, body, kBytes);
}

// The model does not see arithmetic, so a sum stands for the remainder.
TIMED(remainder_in_global_memory) {
    const int64_t size = 8192 * 8192 / slice;
    float *const x = allocate<float>(size), *const y = allocate<float>(size);
    float* const z = allocate<float>(size);
    for_each_item(kCores, 1024, size, [=](int64_t i) { put(z, i, get(x, i) + get(y, i)); });
}

// The simulator's threads cannot reach a tensor, so they work on a UB array of the same size.
TIMED(remainder_in_ub) {
    constexpr int64_t kTile = 8192, kBytes = 3 * kTile * sizeof(float);
    const auto compute = [](auto, auto, auto, int64_t count) {
        float* const ub = static_cast<float*>(sim::dynamic_ub_array(0, kBytes));
        in_threads(1024, [=] {
            for (int64_t i = threadIdx.x; i < count; i += 1024) {
                put(ub, 2 * kTile + i, get(ub, i) + get(ub, kTile + i));
            }
        });
    };
    stream_tiles(8192 * 8192 / slice, {kCores, kTile, 2}, compute, kBytes);
}

TIMED(atomics_in_global_memory) { add_atomically(1, 1024, 1, false); }
TIMED(atomics_apart) { add_atomically(48, 256, 48 * 256, true); }
TIMED(atomics_on_one_address) { add_atomically(48, 256, 1, true); }

TIMED(atomics_in_ub) {
    const auto body = [] {
        int32_t* const sum = static_cast<int32_t*>(sim::dynamic_ub_array(0, 4));
        in_threads(1024, [=] { asc_atomic_add(sum, 1); });
    };
    launch(1, body, 32);
}

}  // namespace nps
