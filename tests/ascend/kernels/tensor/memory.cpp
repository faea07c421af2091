#include "tests/ascend/kernels/tensor/bench.h"

namespace nps {
namespace {

DataCopyExtParams floats(uint32_t count) { return {1, 4 * count, 0, 0, 0}; }

}  // namespace

BENCH_CASE(misaligned_copy) { DataCopy(on.c[wrong ? 4 : 8], on.input, 8); }

BENCH_CASE(short_copy) { DataCopy(on.c, on.input, 8 + wrong); }

BENCH_CASE(misaligned_global_operand) {
    char* const bytes = reinterpret_cast<char*>(on.shared_pointer);
    on.shared.SetGlobalBuffer(reinterpret_cast<float*>(bytes + (wrong ? 2 : 4)));
    DataCopy(on.shared, on.b, 8);
}

BENCH_CASE(copy_past_its_tensor) { DataCopy(on.c[504], on.input, 8 + 8 * wrong); }

BENCH_CASE(copy_past_its_allocation) { DataCopy(on.c, on.input[504 + wrong], 8); }

BENCH_CASE(element_past_its_tensor) { on.a.GetValue(511 + wrong); }

BENCH_CASE(tensor_without_memory) { DataCopy(wrong ? LocalTensor<float>() : on.c, on.input, 8); }

BENCH_CASE(too_many_runs) { DataCopy(on.c, on.input, DataCopyParams(4095 + wrong, 0, 0, 0)); }

BENCH_CASE(run_too_long) { DataCopyPad(on.shared, on.b, {0, (1u << 21) - 4 * !wrong, 0, 0, 0}); }

BENCH_CASE(split_element) { DataCopyPad(on.shared, on.b, {1, wrong ? 6u : 8u, 0, 0, 0}); }

BENCH_CASE(too_much_padding) {
    DataCopyPad(on.c, on.input, floats(1), DataCopyPadExtParams<float>(true, 8 + wrong, 0, 0));
}

BENCH_CASE(wide_padding) {
    GlobalTensor<int64_t> wide;
    wide.SetGlobalBuffer(reinterpret_cast<int64_t*>(on.shared_pointer));
    DataCopyPad(on.c.ReinterpretCast<int64_t>(), wide, floats(2), {true, 0, 1, wrong});
}

BENCH_CASE(padded_copy_to_veccalc) {
    DataCopyPad(wrong ? on.take<float, TPosition::VECCALC>(8) : on.c, on.input, floats(1), {});
}

BENCH_CASE(copy_within_ub_in_place) { DataCopy(on.c[wrong ? 8 : 16], on.c, 16); }

BENCH_CASE_ON(2, two_cores_copy_to_one_place) {
    DataCopyPad(on.shared[GetBlockIdx() * 3], on.b, floats(3 + wrong));
}

BENCH_CASE_ON(2, copy_of_what_another_core_wrote) {
    DataCopyPad(on.a, on.shared[wrong ? 1 - GetBlockIdx() : 2], floats(1), {});
    DataCopyPad(on.shared[GetBlockIdx()], on.b, floats(1));
}

BENCH_CASE_ON(2, load_of_what_another_core_wrote) {
    on.shared.GetValue(wrong ? 1 - GetBlockIdx() : 2);
    store(on.shared_pointer, GetBlockIdx(), 1.0f);
}

BENCH_CASE(stale_load) {
    store(on.shared_pointer, 0, 1.0f);
    finish_accesses();
    wrong ? load(In<float>(on.shared_pointer), 0) : load(on.shared_pointer, 0);
}

BENCH_CASE(stale_load_after_a_copy) {
    DataCopy(on.shared, on.b, 8);
    order<HardEvent::MTE3_S>();
    on.shared.GetValue(wrong ? 7 : 8);
}

BENCH_CASE(copy_in_after_a_copy_out) {
    DataCopy(on.shared, on.b, 8);
    if (!wrong) order<HardEvent::MTE3_MTE2>();
    DataCopy(on.c, on.shared, 8);
}

BENCH_CASE(copy_out_after_a_copy_in) {
    DataCopy(on.c, on.shared, 8);
    if (!wrong) order<HardEvent::MTE2_MTE3>();
    DataCopy(on.shared, on.b, 8);
}

BENCH_CASE(copy_in_after_a_store) {
    store(on.shared_pointer, 0, 1.0f);
    finish_accesses();
    if (!wrong) order<HardEvent::S_MTE2>();
    DataCopy(on.c, on.shared, 8);
}

BENCH_CASE(uncached_load_after_a_store) {
    store(on.shared_pointer, 0, 1.0f);
    if (!wrong) finish_accesses();
    ReadGmByPassDCache(reinterpret_cast<int32_t*>(on.shared_pointer));
}

BENCH_CASE(two_stores_to_one_place) {
    store(on.shared_pointer, 0, 1.0f);
    store(on.shared_pointer, 1, 1.0f);
    if (!wrong) finish_accesses();
    store(on.shared_pointer, 0, 2.0f);
}

BENCH_CASE(store_after_a_cached_load) {
    const float value = load(In<float>(on.shared_pointer), 0);
    if (!wrong) order_if_in_place(In<float>(on.shared_pointer), on.shared_pointer);
    store(on.shared_pointer, 0, value + 1);
}

BENCH_CASE(store_after_an_uncached_load) {
    int32_t* const word = reinterpret_cast<int32_t*>(on.shared_pointer);
    store(word, 0, (wrong ? ReadGmByPassDCache(word) : load(word, 0)) + 1);
}

BENCH_CASE(copy_in_of_a_store_under_way) {
    store(on.shared_pointer, 0, 1.0f);
    if (!wrong) finish_accesses();
    order<HardEvent::S_MTE2>();
    DataCopy(on.c, on.shared, 8);
}

BENCH_CASE(copy_out_over_a_store_under_way) {
    store(on.shared_pointer, 0, 1.0f);
    if (!wrong) finish_accesses();
    order<HardEvent::S_MTE3>();
    DataCopy(on.shared, on.b, 8);
}

BENCH_CASE(two_copies_out_to_one_place) {
    DataCopyPad(on.shared, on.b, floats(3));
    DataCopyPad(on.shared[3 - wrong], on.b, floats(3));
}

BENCH_CASE(strided_copies) {
    DataCopy(on.c, on.input[1], DataCopyParams{2, 1, 1, 2});
    DataCopy(on.c[8], on.b[40], 16);
}

BENCH_CASE(padded_copies) {
    DataCopyPad(on.c, on.input[1], {2, 12, 4, 1, 0}, {true, 1, 2, -1});
    DataCopyPad(on.c[24], on.input, floats(6), {true, 0, 0, -1});
}

BENCH_CASE(exact_copies) { DataCopyPad(on.shared[1], on.b, {2, 12, 1, 4, 0}); }

BENCH_CASE(fresh_ub) { DataCopy(on.c, on.take<float>(8), 8); }

}  // namespace nps
