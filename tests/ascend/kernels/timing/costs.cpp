// Pairs of 910B kernels that do the same work, one in a way that a chip is slower at.
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/pipes.h"
#include "tests/ascend/kernels/timing/timed.h"

namespace nps {
namespace {

constexpr int64_t kTurns = 4096;

template <class Step>
void repeat(Step step) {
    launch(1, [=] {
        for (int64_t i = 0; i < kTurns; ++i) step(i);
    });
}

void add(uint32_t second, uint8_t block_stride = 1) {
    repeat([=](int64_t) {
        Add(local<float>(128 << 10, 4096), local<float>(0, 16384), local<float>(second, 4096), 64,
            64, {1, block_stride, 1, 8, 8, 8});
        PipeBarrier<PIPE_V>();
    });
}

void load(int64_t lines, bool cached) {
    int32_t* const array = allocate<int32_t>(16 * lines);
    repeat([=](int64_t i) {
        int32_t* const element = array + 16 * (i % lines);
        cached ? global(element).GetValue(0) : ReadGmByPassDCache(element);
    });
}

template <class Between>
void fill_blocks(Between between) {
    repeat([=](int64_t i) {
        Duplicate(local<float>(32 * i, 8), 0.0f, 8);
        between();
    });
}

void copy_blocks(int64_t step, bool waits) {
    float* const array = allocate<float>(step * kTurns);
    repeat([=](int64_t i) {
        DataCopy(local<float>(32 * i, 8), global(array + step * i), 8);
        if (waits) order<HardEvent::MTE2_S>();
    });
}

void store(bool waits) {
    int32_t* const array = allocate<int32_t>(kTurns);
    repeat([=](int64_t i) {
        WriteGmByPassDCache(array + i, 0);
        if (waits) DataSyncBarrier<MemDsbT::DDR>();
    });
}

void read_on_all_cores(int launches) {
    constexpr int64_t kTile = 32768, kTiles = 4;
    float* const array = allocate<float>(kCores * kTiles * kTile);
    while (launches-- > 0) {
        launch(kCores, [=] {
            for (int64_t i = 0; i < kTiles; ++i) {
                const int64_t first = (GetBlockIdx() * kTiles + i) * kTile;
                DataCopy(local<float>(0, kTile), global(array + first), kTile);
                PipeBarrier<PIPE_MTE2>();
            }
        });
    }
}

}  // namespace

TIMED(sources_in_separate_banks) { add((64 << 10) + 256); }
TIMED(sources_in_one_bank_group) { add(64 << 10); }
TIMED(blocks_in_one_bank_group) { add((64 << 10) + 256, 16); }

TIMED(loads_that_fit_the_cache) { load(256, true); }
TIMED(loads_that_overflow_the_cache) { load(1024, true); }
TIMED(loads_past_the_cache) { load(256, false); }

TIMED(stores_in_a_row) { store(false); }
TIMED(stores_with_barriers) { store(true); }

TIMED(one_long_fill) {
    launch(1, [] { Duplicate(local<float>(0, 8 * kTurns), 0.0f, 8 * kTurns); });
}

TIMED(short_fills) {
    fill_blocks([] {});
}
TIMED(short_fills_with_barriers) { fill_blocks(PipeBarrier<PIPE_V>); }
TIMED(short_fills_with_events) { fill_blocks(order<HardEvent::V_S>); }

TIMED(adjacent_copies) { copy_blocks(8, false); }
TIMED(scattered_copies) { copy_blocks(256, false); }
TIMED(copies_that_are_waited_for) { copy_blocks(256, true); }

TIMED(first_reading) { read_on_all_cores(1); }
TIMED(second_reading) { read_on_all_cores(2); }

TIMED(instruction_without_a_cost) {
    launch(1, [] {
        sim::issue("Novel", PIPE_V);
        sim::write(local<float>(0, 8).model(), 0, 32);
    });
}

}  // namespace nps
