#include "src/sim/tensor/api/selection.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <vector>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/lanes.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

using AscendC::CMPMODE;
using timing::costs;

// GatherMask's built-in patterns 1 to 7, for four elements each.
constexpr uint8_t kPatterns[] = {0b0101, 0b1010, 0b0001, 0b0010, 0b0100, 0b1000, 0b1111};

bool bit_at(const char* bits, int64_t i) { return bits[i / 8] >> i % 8 & 1; }

int64_t bytes_for_bits(int64_t count) { return (count + 7) / 8; }

template <class Value>
bool holds(CMPMODE mode, Value a, Value b) {
    if (mode == CMPMODE::LT) return a < b;
    if (mode == CMPMODE::GT) return a > b;
    if (mode == CMPMODE::LE) return a <= b;
    if (mode == CMPMODE::GE) return a >= b;
    return (a == b) == (mode == CMPMODE::EQ);
}

template <class Value>
void compare_as(CMPMODE mode, const Local& bits, const Local& a, const Local* b, uint64_t word,
                int64_t count) {
    const Extent extent{false, count, 0};
    const int64_t lanes = lanes_for(a.type);
    const Operand first("source", {a}, extent, lanes);
    const Operand second("source", {b ? *b : a}, extent, lanes);
    time_repeats(extent, lanes, nullptr, {&first, b ? &second : nullptr});
    Value left[kMostLanes], right[kMostLanes];
    decode(a.type, &word, right, 1);
    std::fill_n(right + 1, lanes - 1, right[0]);
    for_each_repeat(extent, lanes, [&](Repeat repeat) {
        first.load(repeat, left);
        if (b) second.load(repeat, right);
        char* const results = write(bits, repeat.index * lanes / 8, lanes / 8);
        std::memset(results, 0, lanes / 8);
        for (int64_t i = 0; i < lanes; ++i)
            results[i / 8] |= holds(mode, left[i], right[i]) << i % 8;
    });
}

}  // namespace

void compare(CMPMODE mode, const Local& bits, const Local& a, const Local* b, uint64_t word,
             int64_t count) {
    issue(b ? "Compare" : "CompareScalar", PIPE_V);
    require_type(a.type, {Scalar::f16, Scalar::f32, Scalar::i32});
    if (a.type == Scalar::i32 && mode != CMPMODE::EQ) {
        fail("this chip compares int32 for equality only");
    }
    const int64_t bytes = count * width_of(a.type);
    if (bytes % kRepeatBytes != 0) {
        fail("%s of %" PRId64 " bytes, which is no multiple of 256: the chip drops the rest",
             instruction.name, bytes);
    }
    require_operand("destination", bits, Buffer::ub);
    require_apart(bits, count / 8, a, bytes);
    if (b) require_apart(bits, count / 8, *b, bytes);
    (is_float(a.type) ? compare_as<float> : compare_as<int64_t>)(mode, bits, a, b, word, count);
}

void choose(AscendC::SELMODE mode, const Local& to, const Local& bits, const Local& a,
            const Local* b, uint64_t word, int64_t count) {
    require_pipe("Select");
    issue("Select", PIPE_V);
    require_type(to.type, {Scalar::f16, Scalar::f32});
    require_type(bits.type, {Scalar::u8, Scalar::u16, Scalar::u32, Scalar::u64});
    if ((mode == AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE) != (b != nullptr)) {
        fail("Select's mode does not fit its operands");
    }
    require_operand("mask", bits, Buffer::ub);
    const Extent extent{false, count, 0};
    const int64_t width = width_of(to.type), lanes = lanes_for(to.type);
    const Operand target("destination", {to}, extent, lanes), first("source", {a}, extent, lanes);
    const Operand second("source", {b ? *b : a}, extent, lanes);
    require_apart(to, count * width, bits, bytes_for_bits(count));
    time_repeats(extent, lanes, &target, {&first, b ? &second : nullptr});
    // The vendor's code first hands the mask's address or the scalar to the unit, and waits.
    timing::occupy(costs.least_work + costs.pipe_latency);
    const char* const takes_first = read(bits, 0, bytes_for_bits(count));
    for_each_repeat(extent, lanes, [&](Repeat repeat) {
        char chosen[kRepeatBytes], others[kRepeatBytes];
        target.require_same_or_apart(repeat, first);
        target.require_same_or_apart(repeat, second);
        first.load_bytes(repeat, chosen);
        if (b) second.load_bytes(repeat, others);
        for (int64_t i = 0; i < repeat.active; ++i) {
            if (bit_at(takes_first, repeat.index * lanes + i)) continue;
            store_word(chosen + i * width, width, b ? load_word(others + i * width, width) : word);
        }
        target.store_bytes(repeat, chosen);
    });
}

uint64_t compress(const Local& to, const Local& from, const Local* pattern, uint64_t word,
                  bool counted, int64_t count, const AscendC::GatherMaskParams& params) {
    issue("GatherMask", PIPE_V);
    require_movable(to.type);
    require_operand("destination", to, Buffer::ub);
    require_operand("source", from, Buffer::ub);
    require_modelled(params.src0BlockStride == 1, "src0BlockStride");
    const int64_t width = width_of(to.type);
    if (pattern) {
        require_type(pattern->type, {width == 2 ? Scalar::u16 : Scalar::u32});
        require_operand("pattern", *pattern, Buffer::ub);
    } else {
        require_range("src1Pattern", word, 1, 7);
    }
    if (counted) require_range("mask", count, 1, UINT32_MAX);
    const int64_t each = counted ? count : lanes_for(to.type);

    const int64_t repeats = params.repeatTimes * ((each * width + kRepeatBytes - 1) / kRepeatBytes);
    timing::occupy(costs.gather_mask * repeats);
    // With a fixed pattern the count is known, and scalar code need not ask for it.
    if (pattern) timing::await_result();

    std::vector<char> kept;
    int64_t source_bytes = 0, pattern_bytes = 0;
    for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const int64_t source_at = repeat * params.src0RepeatStride * kBlockBytes;
        const int64_t pattern_at = repeat * params.src1RepeatStride * kBlockBytes;
        const char* const elements = read(from, source_at, each * width);
        const char* const bits =
            pattern ? read(*pattern, pattern_at, bytes_for_bits(each)) : nullptr;
        source_bytes = source_at + each * width;
        pattern_bytes = pattern_at + bytes_for_bits(each);
        size_t used = kept.size();
        kept.resize(used + each * width);
        for (int64_t i = 0; i < each; ++i) {
            if (!(bits ? bit_at(bits, i) : kPatterns[word - 1] >> i % 4 & 1)) continue;
            store_word(&kept[used], width, load_word(elements + i * width, width));
            used += width;
        }
        kept.resize(used);
    }
    require_apart(to, kept.size(), from, source_bytes);
    if (pattern) require_apart(to, kept.size(), *pattern, pattern_bytes);
    std::copy(kept.begin(), kept.end(), write(to, 0, kept.size()));
    return kept.size() / width;
}

void gather(const Local& to, const Local& from, const Local& offsets, int64_t base, int64_t count) {
    issue("Gather", PIPE_V);
    require_movable(to.type);
    require_operand("destination", to, Buffer::ub);
    require_operand("source", from, Buffer::ub);
    require_operand("offsets", offsets, Buffer::ub);
    // The vendor's code keeps the number of whole repeats in 8 bits.
    require_range("count", count, 0, (kMostRepeats + 1) * lanes_for(to.type) - 1);
    const int64_t width = width_of(to.type);
    require_apart(to, count * width, offsets, count * sizeof(uint32_t));
    const auto* const places =
        reinterpret_cast<const uint32_t*>(read(offsets, 0, count * sizeof(uint32_t)));
    char* const target = write(to, 0, count * width);
    timing::occupy(costs.gather_start + costs.gather * ((count + 63) / 64));
    for (int64_t i = 0; i < count; ++i) {
        const int64_t place = base + places[i];
        if (((base | place) & (width - 1)) != 0) {
            fail("Gather has a misaligned byte offset, %" PRId64, place);
        }
        store_word(target + i * width, width, load_word(read(from, place, width), width));
    }
}

void scatter() { fail("this chip lacks Scatter"); }

void broadcast(const Local& to, const Local& from, int64_t repeats,
               const AscendC::BrcbRepeatParams& params) {
    constexpr int64_t kBlocks = kRepeatBytes / kBlockBytes;
    issue("Brcb", PIPE_V);
    require_movable(to.type);
    require_operand("source", from, Buffer::ub);
    const int64_t width = width_of(to.type), lanes = lanes_for(to.type);
    const Extent extent{true, lanes, repeats};
    const Operand target("destination", {to, params.dstBlkStride, params.dstRepStride}, extent,
                         lanes);
    time_repeats(extent, lanes, &target, {});
    for_each_repeat(extent, lanes, [&](Repeat repeat) {
        const char* const values = read(from, repeat.index * kBlocks * width, kBlocks * width);
        char elements[kRepeatBytes];
        for (int64_t at = 0; at < kRepeatBytes; at += width) {
            store_word(elements + at, width, load_word(values + at / kBlockBytes * width, width));
        }
        target.store_bytes(repeat, elements);
    });
    // Once all is written, an operand shared with the destination shows as an overlap.
    read(from, 0, repeats * kBlocks * width);
}

}  // namespace nps::sim
