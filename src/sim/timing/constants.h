// Every constant of the timing model, as {low, typical, high} by the time that it leads to. None
// was measured by us. docs/reference/timing.md names the capitalised sources, and how the model
// was checked. Change a constant only with a source.
//
// stated: the source gives it. derived: arithmetic on the source's figures. fitted: set so that the
// model gives that measurement. assumed: no source was found; so is any range that names none.
#pragma once

#include <string_view>

#include "src/sim/timing/range.h"

namespace nps::sim::timing {

struct Card {
    double hertz;
    double l2_bytes;
    Range hbm;  // bytes a second
    Range l2;
};

// Clocks and capacities are stated in INI. The rates of the 950 and the 910B1 are the peak and the
// reached ones of COPY; those of the 910B3 and 910B4 are assumed.
constexpr Card card_of(bool is_950, std::string_view soc_name) {
    constexpr double mib = 1 << 20;
    if (is_950) return {1650e6, 128 * mib, {1.63e12, 1.63e12, 1.4e12}, {5.2e12, 5.2e12, 4e12}};
    if (soc_name == "Ascend910B3") {
        return {1800e6, 192 * mib, {1.8e12, 1.6e12, 1.2e12}, {5.2e12, 4.5e12, 3.5e12}};
    }
    if (soc_name == "Ascend910B4") {
        return {1500e6, 96 * mib, {1.0e12, 0.8e12, 0.7e12}, {4.5e12, 3.5e12, 2.5e12}};
    }
    return {1850e6, 192 * mib, {1.8e12, 1.49e12, 1.3e12}, {7e12, 5.2e12, 4e12}};
}

// Sizes in bytes: stated in the programming guide, but for the sector (derived: COPY's counters).
inline constexpr int kL2Line = 512;
inline constexpr int kSector = 128;  // what one request to L2 moves, and a line of the SIMT cache
inline constexpr int kScalarLine = 64;
inline constexpr int kScalarCache = 32 << 10;
inline constexpr int kLargestSimtCache = 128 << 10;
inline constexpr int kSimtCacheAndUb = 248 << 10;
inline constexpr int kBankGroups = 16;     // of 32 bytes, for the 910B's vector unit
inline constexpr int kSimtBankGroups = 8;  // for the 950's threads
inline constexpr int kCacheWays = 4;       // assumed

// How many instructions scalar code can queue ahead of a pipe, for low, typical and high: assumed.
inline constexpr int kQueueDepths[] = {64, 32, 16};

// clang-format off
struct Costs {
    bool is_950;

    // The host and the runtime, in seconds.
    Range host_call      = {8.6e-6, 8.6e-6, 12.1e-6};  // stated: TRITON, a lean launcher and torch.add
    Range wait           = {10e-6, 30e-6, 60e-6};      // assumed: to wait, and read a word back
    Range host_byte      = 1 / Range{25e9, 10e9, 5e9}; // assumed: to or from the host
    Range launch         = is_950 ? exactly(1.26e-6)   // derived: GRID's empty kernels
                                  : Range{1.5e-6, 3e-6, 6e-6};  // assumed
    Range block          = exactly(14.2e-9);           // derived: GRID; assumed for the 910B

    // L2, as shares.
    Range lost_between_launches = {0, 0, 1};           // assumed: of the lines that would fit
    Range written_at_once       = {0, 0, 1};           // assumed: to HBM, though L2 has room

    // From here on, cycles. First the scalar pipe.
    Range instruction    = {0.5, 1, 2};                // assumed
    Range unseen         = instruction * 4;            // assumed: around each access or instruction
    Range ub_load        = {5, 10, 17};                // fitted: ADD case 0 has two loads, a store
    Range ub_store       = {1, 2, 4};                  //   and three `unseen` in 34; split assumed
    Range cache_hit      = {3, 5, 12};                 // assumed
    Range load_from_l2   = {120, 200, 400};            // assumed, as about a lone copy
    Range load_from_hbm  = {250, 350, 600};            // assumed, likewise
    Range uncached_store = {10, 50, 200};              // assumed
    Range store_arrival  = {120, 200, 400};            // assumed: what DataSyncBarrier waits for
    Range set_up         = exactly(4);                 // stated: TUNE, for a mask; assumed for copies
    Range flag           = {1, 2, 4};                  // assumed: to issue a flag or a barrier
    Range event          = {10, 20, 50};               // assumed: from one pipe to another

    // Copies between global memory and a core.
    Range next_copy      = exactly(is_950 ? 39 : 21);  // fitted: COPY, 128 bytes a copy
    Range scattered_copy = next_copy * Range{1, 1.7, 2.9};  // assumed: it does not continue the last
    Range burst          = {3, is_950 ? 9.2 : 8.3, 12};     // fitted: COPY, 64 x 128 bytes
    Range byte_from_l2   = 1 / Range{112, 89, 45};     // derived: KPP's B3, its B1 to 16 KiB, and beyond
    Range byte_from_hbm  = 1 / Range{64, 45, 32};      // derived: KPP's B1; high stated: INI
    Range byte_out       = 1 / Range{90, 64, 45};      // stated: INI; low derived: KPP
    Range misaligned     = {1, 1.2, 1 / 0.7};          // a factor, off an L2 line; high stated: TUNE
    Range copy_from_l2   = {170, 230, 300};            // latencies. derived: KPP's B3 and B1
    Range copy_from_hbm  = {230, 290, 600};            // fitted: ADD case 1
    Range copy_out       = {100, 140, 300};            // derived: KPP

    // The vector unit. From `repeat` on, for each repeat of 256 bytes.
    Range pipe_latency   = exactly(22);                // derived: ADD case 1; assumed for the Cube
    Range least_work     = exactly(3);                 // stated: KPP
    Range repeat         = exactly(1);                 // stated: VEC; for each beat of the banks
    Range shared_bank    = {0, 0.6, 1};                // derived: BANK, a result beside a source
    Range root           = exactly(2);                 // stated: VEC
    Range quotient       = {2, 2, 4};                  // stated: VEC; KPP
    Range reduction      = {3, 7, 7};                  // stated: KPP; VEC
    Range gather_mask    = {2, 5.3, 14};               // stated: VEC; KPP; their geometric mean
    Range gather         = exactly(12);                // stated: KPP, for 64 elements
    Range gather_start   = exactly(3);                 // stated: KPP
    Range sorted_record  = exactly(0.5);               // stated: VEC, for Sort32 and MrgSort
    Range merge_start    = exactly(6);                 // stated: KPP

    // The Cube, for each fractal of 16-bit floats.
    Range product        = is_950 ? Range{1, 1.01, 1.35}   // stated: CUBE; fitted: MM, whose whole
                                  : Range{1, 1.35, 1.35};  //   distance from the floor is put here
    Range load_left      = exactly(2);                 // stated: CUBE
    Range load_right     = exactly(4);                 // stated: CUBE

    // The 950's threads. A `warp_` cost occupies the core, and a `thread_` cost delays one warp.
    Range simt_call          = exactly(297);           // derived: GRID, a second call
    Range around_access      = {4, 8, 16};             // assumed: instructions, with each access
    Range warp_instruction   = {0.25, 0.5, 1};         // assumed
    Range thread_instruction = {1, 2, 4};              // assumed
    Range warp_hit           = {0.5, 1, 2};            // assumed: a cached line, or a beat of UB
    Range warp_request       = {2.2, 2.5, 3.5};        // fitted: GRID's gather; a line from or to L2
    Range thread_waits       = {0.4, 1, 1};            // assumed: the share of loads waited for alone
    Range ub_atomic          = {0.5, 1, 4};            // assumed: for each lane
    // Threads take the scalar pipe's latencies, and the atomics on one L2 line `load_from_l2` each.
};
// clang-format on

extern __attribute__((visibility("hidden"))) const Costs costs;

}  // namespace nps::sim::timing
