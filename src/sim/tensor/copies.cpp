#include "src/sim/tensor/api/copies.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "src/sim/failure.h"
#include "src/sim/memory.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/global.h"
#include "src/sim/tensor/lanes.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/tensor/scalars.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

using AscendC::DataCopyExtParams;
using AscendC::DataCopyParams;

constexpr int64_t kMostRuns = 4095;

void require_aligned(const Global& tensor) {
    if (reinterpret_cast<uintptr_t>(tensor.address) % width_of(tensor.type) != 0) {
        fail("%s has a misaligned operand in global memory", instruction.name);
    }
}

template <class To, class From>
void copy_runs(const To& to, const From& from, const DataCopyParams& params) {
    require_range("blockCount", params.blockCount, 0, kMostRuns);
    const int64_t bytes = params.blockLen * kBlockBytes;
    for (int64_t run = 0; bytes > 0 && run < params.blockCount; ++run) {
        const char* const source = read(from, run * (bytes + params.srcGap * kBlockBytes), bytes);
        std::memmove(write(to, run * (bytes + params.dstGap * kBlockBytes), bytes), source, bytes);
    }
}

void check_padded_copy(const char* role, const Local& tensor, const DataCopyExtParams& params) {
    require_operand(role, tensor, Buffer::ub);
    if (tensor.position == AscendC::TPosition::VECCALC) {
        fail("DataCopyPad needs its %s at VECIN or VECOUT, not VECCALC", role);
    }
    require_range("blockCount", params.blockCount, 0, kMostRuns);
    require_range("blockLen", params.blockLen, 0, (1 << 21) - 1);
    if (params.blockLen % width_of(tensor.type) != 0) {
        fail("DataCopyPad of %" PRIu32 " bytes splits an element", params.blockLen);
    }
}

}  // namespace

DataCopyParams whole_blocks(uint64_t bytes) {
    if (bytes % kBlockBytes != 0) {
        fail("DataCopy of %" PRIu64 " bytes, which is no multiple of 32: the chip drops the rest",
             bytes);
    }
    if (bytes / kBlockBytes > UINT16_MAX) fail("DataCopy of more than 65535 blocks of 32 bytes");
    return {1, static_cast<uint16_t>(bytes / kBlockBytes), 0, 0};
}

void copy_blocks(const Local& to, const Global& from, const DataCopyParams& params) {
    issue("DataCopy", PIPE_MTE2);
    require_operand("destination", to, unit_in_use() == Unit::cube ? Buffer::l1 : Buffer::ub);
    require_aligned(from);
    copy_runs(to, from, params);
}

void copy_blocks(const Global& to, const Local& from, const DataCopyParams& params) {
    issue("DataCopy", PIPE_MTE3);
    require_operand("source", from, Buffer::ub);
    require_aligned(to);
    copy_runs(to, from, params);
}

void copy_blocks(const Local& to, const Local& from, const DataCopyParams& params) {
    issue("DataCopy", PIPE_V);
    require_operand("destination", to, Buffer::ub);
    require_operand("source", from, Buffer::ub);
    const auto span = [&](int64_t gap) {
        return (params.blockCount * (params.blockLen + gap) - gap) * kBlockBytes;
    };
    require_apart(to, span(params.dstGap), from, span(params.srcGap));
    const int64_t repeats = (params.blockLen * kBlockBytes + kRepeatBytes - 1) / kRepeatBytes;
    timing::occupy(timing::costs.repeat * (params.blockCount * repeats));
    copy_runs(to, from, params);
}

void copy_to_fractals(const Local& to, const Global& from, const AscendC::Nd2NzParams& params) {
    issue("DataCopy", PIPE_MTE2);
    require_operand("destination", to, Buffer::l1);
    require_modelled(params.ndNum <= 1, "several matrices");
    require_range("nValue", params.nValue, 0, 16384);
    require_range("srcDValue", params.srcDValue, 1, 65535);
    require_range("dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
    require_range("dstNzNStride", params.dstNzNStride, 1, 16384);
    const int64_t width = width_of(to.type);
    if (width == 8) require_type(to.type, {});

    const int64_t bytes = params.dValue * width;
    for (int64_t row = 0; bytes > 0 && row < params.ndNum * params.nValue; ++row) {
        const char* const source = read(from, row * params.srcDValue * width, bytes);
        for (int64_t piece = 0; piece < blocks_in(bytes); ++piece) {
            const int64_t block = piece * params.dstNzC0Stride + row * params.dstNzNStride;
            char* const target = write(to, block * kBlockBytes, kBlockBytes);
            std::memset(target, 0, kBlockBytes);
            std::memcpy(target, source + piece * kBlockBytes,
                        std::min(kBlockBytes, bytes - piece * kBlockBytes));
        }
    }
}

void copy_padded(const Local& to, const Global& from, const DataCopyExtParams& params,
                 const AscendC::DataCopyPadExtParams<uint64_t>& padding) {
    issue("DataCopyPad", PIPE_MTE2);
    check_padded_copy("destination", to, params);
    const int64_t width = width_of(to.type);
    require_range("leftPadding", padding.leftPadding, 0, kBlockBytes / width);
    require_range("rightPadding", padding.rightPadding, 0, kBlockBytes / width);
    if (width == 8 && padding.paddingValue != 0)
        fail("DataCopyPad pads 64-bit elements with 0 only");

    const int64_t bytes = params.blockLen;
    const int64_t left = padding.leftPadding * width;
    const int64_t padded = blocks_in(left + bytes + padding.rightPadding * width) * kBlockBytes;
    // Without padding on either side, the chip fills the last block with other values than isPad's.
    const bool fills = padding.isPad && padding.leftPadding + padding.rightPadding > 0;
    const uint64_t filler = fills ? padding.paddingValue : UINT64_MAX / UINT8_MAX * kPoison;
    for (int64_t run = 0; bytes > 0 && run < params.blockCount; ++run) {
        const char* const source = read(from, run * (bytes + params.srcStride), bytes);
        char* const target = write(to, run * (padded + params.dstStride * kBlockBytes), padded);
        for (int64_t at = 0; at < left; at += width) store_word(target + at, width, filler);
        std::memcpy(target + left, source, bytes);
        for (int64_t at = left + bytes; at < padded; at += width)
            store_word(target + at, width, filler);
    }
}

void copy_exact(const Global& to, const Local& from, const DataCopyExtParams& params) {
    issue("DataCopyPad", PIPE_MTE3);
    check_padded_copy("source", from, params);
    const int64_t bytes = params.blockLen;
    const int64_t pitch = (blocks_in(bytes) + params.srcStride) * kBlockBytes;
    for (int64_t run = 0; bytes > 0 && run < params.blockCount; ++run) {
        const char* const source = read(from, run * pitch, bytes);
        std::memcpy(write(to, run * (bytes + params.dstStride), bytes), source, bytes);
    }
}

}  // namespace nps::sim
