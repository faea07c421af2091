// The published experiments on copies and the vector unit, for both chips, and the runner.
#include "src/backend/current_call.h"
#include "tests/ascend/kernels/timing/timed.h"

namespace nps {

thread_local Call* current_call = nullptr;

std::map<std::string, TimedCase>& timed_cases() {
    static std::map<std::string, TimedCase> all;
    return all;
}

// Low, typical and high in microseconds, and the bound; or the error after a "!".
extern "C" __attribute__((visibility("default"))) const char* time_case(const char* name,
                                                                        int slice) {
    static std::string text;
    Trace trace;
    Call call;
    call.trace = &trace;
    current_call = &call;
    aclInit(nullptr);
    aclrtSetDevice(0);
    timed_cases().at(name)(slice);
    const std::shared_ptr<CountSource> last = trace.steps.back();
    const bool failed = aclrtSynchronizeStream(nullptr) != ACL_SUCCESS;
    current_call = nullptr;
    if (failed) return (text = std::string("!") + aclGetRecentErrMsg()).c_str();
    const ModelledStep step = last->step();
    text.clear();
    for (const auto end : {&Range::low, &Range::typical, &Range::high}) {
        text += std::to_string(1e6 * (step.start.*end + slice * step.work.*end)) + " ";
    }
    return (text += step.bound).c_str();
}

namespace {

using Floats = LocalTensor<float>;

// The samples add halves. As many bytes of floats take the same repeats, and simulate faster.
constexpr int64_t kAddedFloats = 8192 * 8192 / 2;

void add_tiles(int64_t slice, Tiling tiling) {
    stream_tiles(kAddedFloats / slice, tiling,
                 [](Floats z, Floats x, Floats y, int32_t count) { Add(z, x, y, count); });
}

struct Reading {
    uint16_t rows;  // of one copy
    uint32_t columns;
    int64_t width = 12288;
    int64_t bands = 1;
    int64_t passes = 1;  // over each band
};

// The samples overwrite one tile, which the simulator forbids, so this fills UB between barriers.
void read_rows(GlobalTensor<half> matrix, int64_t rows, Reading how) {
    const uint32_t tile = how.rows * how.columns, tiles = std::max(1u, (88 << 10) / tile);
    const int64_t band = (how.width + how.bands - 1) / how.bands;
    uint32_t used = 0;
    for (int64_t turn = 0; turn < how.bands * how.passes; ++turn) {
        const int64_t first = turn / how.passes * band;
        for (int64_t row = 0; row < rows; row += how.rows) {
            for (int64_t column = first; column < first + band; column += how.columns) {
                const uint32_t length = std::min<int64_t>(how.columns, how.width - column);
                const auto gap = static_cast<uint32_t>(2 * (how.width - length));
                DataCopyPad(local<half>(2 * tile * used, tile), matrix[row * how.width + column],
                            {how.rows, 2 * length, gap, 0, 0}, {});
                used = (used + 1) % tiles;
                if (used == 0) PipeBarrier<PIPE_MTE2>();
            }
        }
    }
}

void read_matrix(int64_t slice, Reading how) {
    const int64_t rows = 12288 / slice / kCores;
    half* const matrix = allocate<half>(kCores * rows * how.width);
    launch(kCores,
           [=] { read_rows(global(matrix + GetBlockIdx() * rows * how.width), rows, how); });
}

}  // namespace

TIMED(add_by_scalar) {
    stream_tiles(
        kAddedFloats / slice, {1, 2048, 1}, [](Floats z, Floats x, Floats y, int32_t count) {
            const auto halves = [](Floats tile) { return tile.ReinterpretCast<uint16_t>(); };
            order<HardEvent::V_S>();
            for (int32_t i = 0; i < 2 * count; ++i) {
                halves(z).SetValue(i, halves(x).GetValue(i) + halves(y).GetValue(i));
            }
            order<HardEvent::S_V>();
        });
}

TIMED(add_on_one_core) { add_tiles(slice, {1, 2048, 1}); }
TIMED(add_small_tiles) { add_tiles(slice, {kCores, 2048, 1}); }
TIMED(add_large_tiles) { add_tiles(slice, {kCores, kIs950 ? 10880 : 8192, 1}); }

// Six of the samples' tiles need more UB than a launch gets by default; these have 30 KiB.
TIMED(add_double_buffered) { add_tiles(slice, {kCores, 7680, 2}); }
TIMED(add_past_l2) { add_tiles(slice, {kCores, 7680, 2, true}); }
TIMED(add_without_bank_conflicts) { add_tiles(slice, {kCores, 7680, 2, true, 256}); }

TIMED(read_short_copies) { read_matrix(slice, {1, 64}); }
TIMED(read_short_bursts) { read_matrix(slice, {64, 64}); }
TIMED(read_long_bursts) { read_matrix(slice, {64, 1024}); }
TIMED(read_misaligned) { read_matrix(slice, {64, 1024, 12287}); }
TIMED(read_four_times) { read_matrix(slice, {64, 1024, 12288, 1, 4}); }
TIMED(read_quarters_four_times) { read_matrix(slice, {64, 1024, 12288, 4, 4}); }

// The model does not see in which order the cores read, so this stands for both orders.
TIMED(read_one_matrix_on_all_cores) {
    const int64_t rows = 6144 / slice;
    half* const matrix = allocate<half>(rows * 512);
    launch(kCores, [=] { read_rows(global(matrix, true), rows, {128, 64, 512}); });
}

}  // namespace nps
