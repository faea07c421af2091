// The Cube works on fractals of 16 x 16 elements, each stored by rows. L0A holds A's fractals by
// rows on arch 2201 and by columns on 3510; L0B holds B's by rows, each one transposed; L0C holds
// the result's by columns.
#include "src/sim/tensor/api/cube.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "src/sim/chip.h"
#include "src/sim/failure.h"
#include "src/sim/memory.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/global.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/tensor/scalars.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

constexpr int64_t kSide = 16;
constexpr int64_t kFractal = kSide * kSide;
constexpr int64_t kFractalBytes = 512;
constexpr int64_t kMostExtent = 4095;

// The chip orders an Mmad of this many result fractals before the next one by itself.
constexpr int64_t kSelfOrderingFractals = 10;

bool is_950() { return chip().architecture == 3510; }

int64_t fractals_in(int64_t extent) { return (extent + kSide - 1) / kSide; }

void issue_load(const Local& to, const Local& from, bool transposes) {
    issue("LoadData", PIPE_MTE1);
    const Buffer buffer = buffer_at(to.position) == Buffer::l0b ? Buffer::l0b : Buffer::l0a;
    require_operand("destination", to, buffer, kFractalBytes);
    require_operand("source", from, Buffer::l1);
    if (width_of(to.type) == 8) require_type(to.type, {});
    require_modelled(!transposes, "ifTranspose");
}

void move_fractal(const Local& to, int64_t target, const Local& from, int64_t source) {
    const char* const fractal = read(from, source * kFractalBytes, kFractalBytes);
    std::memcpy(write(to, target * kFractalBytes, kFractalBytes), fractal, kFractalBytes);
    const bool is_left = buffer_at(to.position) == Buffer::l0a;
    timing::occupy(is_left ? timing::costs.load_left : timing::costs.load_right);
}

std::vector<float> read_fractals(const Local& tensor, int64_t count) {
    const char* const elements = read(tensor, 0, count * kFractalBytes);
    std::vector<float> values(count * kFractal);
    decode(tensor.type, elements, values.data(), values.size());
    return values;
}

// c += a @ b over the first `depth` of k, for one fractal each.
void accumulate(float* c, const float* a, const float* b, int64_t depth) {
    for (int64_t row = 0; row < kSide; ++row) {
        float sums[kSide];
        std::copy_n(c + row * kSide, kSide, sums);
        for (int64_t k = 0; k < depth; ++k) {
            for (int64_t j = 0; j < kSide; ++j) sums[j] += a[row * kSide + k] * b[k * kSide + j];
        }
        std::copy_n(sums, kSide, c + row * kSide);
    }
}

void transpose_each(std::vector<float>& fractals) {
    for (size_t first = 0; first < fractals.size(); first += kFractal) {
        float* const fractal = &fractals[first];
        for (int64_t i = 0; i < kSide; ++i) {
            for (int64_t j = 0; j < i; ++j)
                std::swap(fractal[i * kSide + j], fractal[j * kSide + i]);
        }
    }
}

void poison_outside(float* fractal, int64_t rows, int64_t columns) {
    for (int64_t row = 0; row < kSide; ++row) {
        const int64_t valid = row < rows ? std::min(columns, kSide) : 0;
        std::memset(fractal + row * kSide + valid, kPoison, (kSide - valid) * sizeof(float));
    }
}

}  // namespace

void load_fractals(const Local& to, const Local& from, const AscendC::LoadData2DParams& params) {
    issue_load(to, from, params.ifTranspose);
    require_range("addrMode", params.addrMode, 0, 0);
    if (is_950() && params.dstGap != 0) fail("the 950 ignores LoadData's dstGap");
    for (int64_t i = 0; i < params.repeatTimes; ++i) {
        move_fractal(to, i * (1 + params.dstGap), from, params.startIndex + i * params.srcStride);
    }
}

void load_fractals(const Local& to, const Local& from, const AscendC::LoadData2DParamsV2& params) {
    issue_load(to, from, params.ifTranspose);
    if (!is_950()) fail("this chip lacks LoadData with LoadData2DParamsV2");
    require_range("mStep", params.mStep, 0, 255);
    require_range("kStep", params.kStep, 0, 255);
    require_modelled(params.srcStride >= 0, "a negative srcStride");
    for (int64_t k = 0; k < params.kStep; ++k) {
        const int64_t first =
            (params.kStartPosition + k) * params.srcStride + params.mStartPosition;
        for (int64_t m = 0; m < params.mStep; ++m) {
            move_fractal(to, k * params.dstStride + m, from, first + m);
        }
    }
}

void multiply_fractals(const Local& c, const Local& a, const Local& b,
                       const AscendC::MmadParams& params) {
    issue("Mmad", PIPE_M);
    require_operand("result", c, Buffer::l0c, 2 * kFractalBytes);
    require_operand("left operand", a, Buffer::l0a, kFractalBytes);
    require_operand("right operand", b, Buffer::l0b, kFractalBytes);
    require_type(a.type, {Scalar::f16, Scalar::bf16});
    require_type(c.type, {Scalar::f32});
    require_range("m", params.m, 0, kMostExtent);
    require_range("n", params.n, 0, kMostExtent);
    require_range("k", params.k, 0, kMostExtent);
    require_modelled(params.unitFlag == 0 && !params.cmatrixSource, "unitFlag or a bias");
    if (params.m == 1) fail("Mmad with m = 1 reads its left operand as a vector, not as fractals");
    if (params.m == 0 || params.n == 0 || params.k == 0) return;

    const int64_t rows = fractals_in(params.m);
    const int64_t columns = fractals_in(params.n);
    const int64_t depth = fractals_in(params.k);
    timing::occupy(timing::costs.product * (rows * columns * depth));
    const std::vector<float> left = read_fractals(a, rows * depth);
    std::vector<float> right = read_fractals(b, depth * columns);
    transpose_each(right);
    auto* const result =
        reinterpret_cast<float*>(write(c, 0, rows * columns * kFractal * sizeof(float)));
    for (int64_t j = 0; j < columns; ++j) {
        for (int64_t i = 0; i < rows; ++i) {
            float* const sums = result + (j * rows + i) * kFractal;
            if (params.cmatrixInitVal) std::fill_n(sums, kFractal, 0.0f);
            for (int64_t k = 0; k < depth; ++k) {
                const int64_t from_left = is_950() ? k * rows + i : i * depth + k;
                accumulate(sums, &left[from_left * kFractal], &right[(k * columns + j) * kFractal],
                           std::min(kSide, params.k - k * kSide));
            }
            poison_outside(sums, params.m - i * kSide, params.n - j * kSide);
        }
    }
    if (params.m / kSide * (params.n / kSide) >= kSelfOrderingFractals) order_own_pipe();
}

void store_product(const Global& to, const Local& c, const AscendC::FixpipeParamsV220& params) {
    constexpr int64_t kRowBytes = kSide * sizeof(float);
    constexpr Scalar kConverted[] = {Scalar::f32, Scalar::f16, Scalar::bf16};
    issue("Fixpipe", PIPE_FIX);
    require_operand("source", c, Buffer::l0c, kRowBytes);
    require_type(c.type, {Scalar::f32});
    if (to.type != kConverted[params.quantPre]) {
        fail("Fixpipe's quantPre does not convert to %s", name_of(to.type));
    }
    require_range("nSize", params.nSize, 0, kMostExtent);
    require_range("mSize", params.mSize, 0, 8192);
    require_range("dstStride", params.dstStride, 1, UINT32_MAX);
    if (params.nSize % kSide != 0) fail("Fixpipe's nSize is %d, no multiple of 16", params.nSize);
    require_modelled(params.ndNum == 1 && !params.reluEn && params.unitFlag == 0,
                     "ndNum, reluEn or unitFlag");

    const int64_t width = width_of(to.type);
    for (int64_t row = 0; params.nSize > 0 && row < params.mSize; ++row) {
        char* const target = write(to, row * params.dstStride * width, params.nSize * width);
        for (int64_t j = 0; j < params.nSize / kSide; ++j) {
            const char* const sums = read(c, (j * params.srcStride + row) * kRowBytes, kRowBytes);
            encode(to.type, reinterpret_cast<const float*>(sums), target + j * kSide * width,
                   kSide);
        }
    }
}

}  // namespace nps::sim
