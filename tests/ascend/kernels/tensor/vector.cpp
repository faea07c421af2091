#include <cmath>

#include "tests/ascend/kernels/tensor/bench.h"

namespace nps {
namespace {

template <class T>
LocalTensor<T> as(const LocalTensor<float>& tensor) {
    return tensor.ReinterpretCast<T>();
}

void barrier() { PipeBarrier<PIPE_V>(); }

// Sorts a's first groups of 32, with their positions as payloads.
LocalTensor<float> sorted_groups(Bench& on, int32_t groups) {
    const LocalTensor<float> records = on.take<float>(64 * groups);
    CreateVecIndex(as<int32_t>(on.b), 0, 32 * groups);
    barrier();
    Sort32(records, on.a, as<uint32_t>(on.b), groups);
    barrier();
    return records;
}

MrgSortSrcList<float> runs_of(const LocalTensor<float>& records) {
    return {records, records[64], records[128], records[192]};
}

constexpr uint16_t kGroups[4] = {32, 32, 32, 32};

}  // namespace

// For each 16 bits: those as a half and as a bfloat16, widened, and as the top of a float, rounded.
CASE(conversions) {
    Numbers out;
    const auto put = [&](auto value) { out.push_back(sim::to_word(sim::widen(value))); };
    for (uint32_t bits = 0; bits < 1 << 16; ++bits) {
        put(half{static_cast<uint16_t>(bits)});
        put(bfloat16_t{static_cast<uint16_t>(bits)});
        for (const uint32_t low : {0x8000, 0x3000}) {
            const float value = sim::from_word<float>(bits << 16 | low);
            put(sim::round_to_half(value));
            put(sim::round_to_bfloat16(value));
        }
    }
    return out;
}

BENCH_CASE(misaligned_vector_operand) { Add(on.c, on.a[wrong ? 1 : 8], on.b, 8); }

BENCH_CASE(vector_past_its_tensor) { Add(on.c, on.a, on.b, 512 + wrong); }

BENCH_CASE(too_many_repeats) { Duplicate(on.c, 1.0f, 64, 255 + wrong, 1, 0); }

BENCH_CASE(mask_too_long) { Add(on.c, on.a, on.b, 64 + wrong, 1, {}); }

BENCH_CASE(destination_without_a_stride) { Duplicate(on.c, 1.0f, 64, 1, !wrong, 8); }

BENCH_CASE(partial_overlap) { Adds(on.c[wrong ? 8 : 0], on.c, 1.0f, 64); }

BENCH_CASE(repeat_reads_an_earlier_one) { Adds(on.c[wrong ? 64 : 128], on.c, 1.0f, 128); }

BENCH_CASE(bfloat16_arithmetic) {
    if (wrong) Add(as<bfloat16_t>(on.c), as<bfloat16_t>(on.a), as<bfloat16_t>(on.b), 8);
}

BENCH_CASE(int64_arithmetic) {
    if (wrong) Adds(as<int64_t>(on.c), as<int64_t>(on.a), int64_t{1}, 8);
}

BENCH_CASE(integer_division) {
    if (wrong) Div(as<int32_t>(on.c), as<int32_t>(on.a), as<int32_t>(on.b), 8);
}

BENCH_CASE(wide_logic) {
    if (wrong) And(as<int32_t>(on.c), as<int32_t>(on.a), as<int32_t>(on.b), 8);
}

BENCH_CASE(byte_fill) {
    if (wrong) Duplicate(as<uint8_t>(on.c), uint8_t{1}, 32);
}

BENCH_CASE(missing_scatter) {
    if (wrong) Scatter(on.c, on.a, as<uint32_t>(on.c), 0, 8);
}

BENCH_CASE(missing_cast) {
    if (wrong) Cast(on.c, as<uint32_t>(on.a), RoundMode::CAST_RINT, 8);
}

BENCH_CASE(missing_round_mode) {
    Cast(as<bfloat16_t>(on.c), on.a, wrong ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 8);
}

BENCH_CASE(shift_too_far) { ShiftLeft(as<int32_t>(on.c), as<int32_t>(on.a), 32 + wrong, 8); }

BENCH_CASE(short_compare) { Compare(as<uint8_t>(on.c), on.a, on.b, CMPMODE::LT, 64 + 8 * wrong); }

BENCH_CASE(ordered_integer_compare) {
    CompareScalar(as<uint8_t>(on.c), as<int32_t>(on.a), 1, wrong ? CMPMODE::LT : CMPMODE::EQ, 64);
}

BENCH_CASE(select_in_the_wrong_mode) {
    const SELMODE mode =
        wrong ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_TENSOR_SCALAR_MODE;
    Select(on.c, as<uint8_t>(on.b), on.a, 0.0f, mode, 8);
}

BENCH_CASE(gather_by_element_number) { Gather(on.b, on.a, as<uint32_t>(on.c), wrong ? 1 : 4, 8); }

BENCH_CASE(gather_past_its_source) { Gather(on.b, on.a, as<uint32_t>(on.c), 2044 + 4 * wrong, 8); }

BENCH_CASE(gather_in_place) { Gather(wrong ? on.a : on.b, on.a, as<uint32_t>(on.c), 0, 8); }

BENCH_CASE(gather_too_long) {
    const LocalTensor<uint32_t> offsets = on.take<uint32_t>(16384);
    Duplicate(offsets, 0u, 16384);
    barrier();
    Gather(on.take<float>(16384), on.a, offsets, 0, 16383 + wrong);
}

BENCH_CASE(unknown_pattern) {
    uint64_t kept;
    GatherMask(on.c, on.a, 7 + wrong, false, 0, {1, 1, 8, 0}, kept);
}

BENCH_CASE(broadcast_in_place) { Brcb(wrong ? on.a : on.c, on.a, 1, {}); }

BENCH_CASE(index_after_a_vector_read) {
    Adds(on.a, on.c, 0.0f, 8);
    wrong ? barrier() : order<HardEvent::V_S>();
    CreateVecIndex(on.c, 0.0f, 8);
}

BENCH_CASE(misaligned_sort) { Sort32(on.c[wrong ? 32 : 64], on.a, as<uint32_t>(on.b), 1); }

BENCH_CASE(too_many_groups) { Sort32(on.c, on.a, as<uint32_t>(on.b), 256 * wrong); }

BENCH_CASE(integer_keys) {
    if (wrong) Sort32(as<int32_t>(on.c), as<int32_t>(on.a), as<uint32_t>(on.b), 1);
}

BENCH_CASE(key_without_an_order) {
    on.a.SetValue(5, wrong ? NAN : INFINITY);
    order<HardEvent::S_V>();
    Sort32(on.c, on.a, as<uint32_t>(on.b), 1);
}

BENCH_CASE(merge_of_unsorted_runs) {
    MrgSort(on.c, runs_of(wrong ? on.a : sorted_groups(on, 4)), {kGroups, false, 15, 1});
}

BENCH_CASE(merge_of_one_run) {
    MrgSort(on.c, runs_of(sorted_groups(on, 4)), MrgSort4Info(kGroups, false, wrong ? 1 : 3, 1));
}

BENCH_CASE(merge_in_place) {
    MrgSort(on.c[wrong ? 192 : 256], runs_of(on.c), {kGroups, false, 15, 1});
}

BENCH_CASE(merge_of_a_long_run) {
    const LocalTensor<float> run = on.take<float>(8192);
    const uint16_t lengths[4] = {static_cast<uint16_t>(4095 + wrong)};
    Duplicate(run, 0.0f, 8192);
    barrier();
    MrgSort(on.take<float>(8192), runs_of(run), {lengths, false, 3, 1});
}

BENCH_CASE(repeated_merge_of_three_runs) {
    MrgSort(on.c, runs_of(sorted_groups(on, 8)), MrgSort4Info(kGroups, false, wrong ? 7 : 15, 2));
}

BENCH_CASE(suspended_merge) {
    MrgSort(on.c, runs_of(sorted_groups(on, 4)), {kGroups, wrong, 7, 1});
}

BENCH_CASE(binary_arithmetic) {
    Add(on.c, on.a, on.b, 70);
    Sub(on.c[72], on.a, on.b, 8);
    Mul(on.c[80], on.a, on.b, 8);
    Div(on.c[88], on.a, on.b, 8);
    Max(on.c[96], on.a, on.b, 8);
    Min(on.c[104], on.a, on.b, 8);
}

BENCH_CASE(scalar_arithmetic) {
    Muls(on.c, on.a, -3.0f, 8);
    Maxs(on.c[8], on.a, 20.0f, 8);
    Mins(on.c[16], on.a, 20.0f, 8);
    Sqrt(on.c[24], on.a, 8);
    barrier();
    Abs(on.c[32], on.c, 8);
}

BENCH_CASE(integer_arithmetic) {
    const LocalTensor<int32_t> values = on.take<int32_t>(8), to = as<int32_t>(on.c);
    const LocalTensor<int16_t> shorts = values.ReinterpretCast<int16_t>();
    CreateVecIndex(values, -3, 8);
    Muls(to, values, 1 << 30, 8);
    ShiftRight(to[8], values, 1, 8);
    ShiftRight(as<uint32_t>(on.c[16]), values.ReinterpretCast<uint32_t>(), 1u, 8);
    ShiftLeft(to[24], values, 30, 8);
    Not(as<int16_t>(on.c[32]), shorts, 16);
    barrier();
    And(as<int16_t>(on.c[40]), shorts, as<int16_t>(on.c[8]), 16);
    Or(as<int16_t>(on.c[48]), shorts, as<int16_t>(on.c[8]), 16);
}

// Scales each of eight rows of 16 by its own factor, and sums the rows.
BENCH_CASE(strided_arithmetic) {
    const LocalTensor<float> factors = on.take<float>(64);
    Brcb(factors, on.a, 1, {1, 8});
    barrier();
    Mul(on.b, on.b, factors, 16, 8, {1, 1, 0, 2, 2, 1});
    barrier();
    Add(on.c, on.b, on.c, 16, 8, {1, 1, 1, 0, 2, 0});
}

BENCH_CASE(casts) {
    const LocalTensor<half> halves = on.take<half>(256);
    const LocalTensor<int64_t> wide = on.take<int64_t>(40);
    Muls(on.b, on.b, 0.25f, 40);
    Muls(on.a, on.a, 1001.0f, 200);
    barrier();
    Cast(halves, on.a, RoundMode::CAST_NONE, 200);
    Cast(wide, on.b, RoundMode::CAST_RINT, 40);
    Cast(on.c[240], on.b, RoundMode::CAST_FLOOR, 8);
    Cast(on.c[248], on.b, RoundMode::CAST_ROUND, 8);
    barrier();
    Cast(on.c, halves, RoundMode::CAST_NONE, 200);
    Cast(on.c[200], wide, RoundMode::CAST_RINT, 40);
}

BENCH_CASE(compare_and_select) {
    const LocalTensor<uint8_t> less = on.take<uint8_t>(16), large = on.take<uint8_t>(8);
    Compare(less, on.a, on.b, CMPMODE::LT, 128);
    CompareScalar(large, on.a, 30.0f, CMPMODE::GE, 64);
    barrier();
    Select(on.c, less, on.b, on.a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);
    Select(on.c[128], large, on.a, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 60);
}

BENCH_CASE(compaction) {
    const LocalTensor<uint8_t> large = on.take<uint8_t>(16);
    uint64_t kept, odd;
    CompareScalar(large, on.a, 30.0f, CMPMODE::GT, 128);
    barrier();
    GatherMask(on.c[72], on.b, large.ReinterpretCast<uint32_t>(), true, 100, {1, 1, 0, 0}, kept);
    GatherMask(on.c[8], on.b, 2, false, 0, {1, 2, 8, 0}, odd);
    on.c.SetValue(0, kept);
    on.c.SetValue(1, odd);
}

BENCH_CASE(gathering) {
    const LocalTensor<int32_t> offsets = on.take<int32_t>(100);
    Muls(on.a, on.a, 4.0f, 100);
    barrier();
    Cast(offsets, on.a, RoundMode::CAST_TRUNC, 100);
    barrier();
    Gather(on.c, on.b, offsets.ReinterpretCast<uint32_t>(), 8, 100);
}

BENCH_CASE(reductions) { WholeReduceSum(on.c[2], on.a, 5, 3, 1, 1, 1); }

BENCH_CASE(sorting) {
    const LocalTensor<float> records = sorted_groups(on, 8), merged = on.take<float>(512);
    MrgSort(merged, runs_of(records), {kGroups, false, 15, 2});
    barrier();
    Extract(on.c, as<uint32_t>(on.c[256]), merged, 8);
}

}  // namespace nps
