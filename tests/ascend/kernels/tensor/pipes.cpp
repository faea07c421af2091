#include "simt_api/asc_simt.h"
#include "tests/ascend/kernels/tensor/bench.h"

namespace nps {

BENCH_CASE(read_after_a_copy) {
    DataCopy(on.a, on.input, 8);
    if (!wrong) order<HardEvent::MTE2_V>();
    Adds(on.c, on.a, 0.0f, 8);
}

BENCH_CASE(event_before_the_write) {
    if (wrong) SetFlag<HardEvent::MTE2_V>(0);
    DataCopy(on.a, on.input, 8);
    if (!wrong) SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    Adds(on.c, on.a, 0.0f, 8);
}

BENCH_CASE(broken_chain_of_events) {
    DataCopy(on.c, on.input, 8);
    if (!wrong) order<HardEvent::MTE2_MTE3>();
    order<HardEvent::MTE3_S>();
    Adds(on.c, on.c, 0.0f, 8);
}

BENCH_CASE(write_after_a_read) {
    Adds(on.c, on.b, 0.0f, 8);
    if (!wrong) order<HardEvent::V_MTE2>();
    DataCopy(on.b, on.input[8], 8);
}

BENCH_CASE(scalar_read_of_a_vector_result) {
    Adds(on.c, on.b, 0.0f, 8);
    if (!wrong) order<HardEvent::V_S>();
    on.c.GetValue(3);
}

BENCH_CASE(vector_read_of_a_scalar_store) {
    on.b.SetValue(0, 1);
    if (!wrong) order<HardEvent::S_V>();
    Adds(on.c, on.b, 0.0f, 8);
}

BENCH_CASE(dependent_vector_calls) {
    Adds(on.a, on.b, 1.0f, 8);
    if (!wrong) PipeBarrier<PIPE_V>();
    Adds(on.c, on.a, -1.0f, 8);
}

BENCH_CASE(update_in_place_after_a_read) {
    Adds(on.c, on.b, 0.0f, 8);
    if (!wrong) PipeBarrier<PIPE_V>();
    Adds(on.b, on.b, 1.0f, 8);
}

BENCH_CASE(two_copies_to_one_place) {
    DataCopy(on.c, on.input[8], 8);
    if (!wrong) PipeBarrier<PIPE_MTE2>();
    DataCopy(on.c, on.input, 8);
}

BARE_CASE(flag_left_set) {
    SetFlag<HardEvent::V_MTE2>(1);
    if (!wrong) WaitFlag<HardEvent::V_MTE2>(1);
}

BARE_CASE(flag_set_twice) {
    SetFlag<HardEvent::V_MTE2>(0);
    SetFlag<HardEvent::V_MTE2>(wrong ? 0 : 1);
    WaitFlag<HardEvent::V_MTE2>(0);
    WaitFlag<HardEvent::V_MTE2>(1);
}

BARE_CASE(wait_for_another_flag) {
    SetFlag<HardEvent::S_MTE3>(0);
    wrong ? WaitFlag<HardEvent::MTE3_S>(0) : WaitFlag<HardEvent::S_MTE3>(0);
}

BARE_CASE(reserved_flag) {
    SetFlag<HardEvent::S_V>(5 + wrong);
    WaitFlag<HardEvent::S_V>(5 + wrong);
}

BARE_CASE(flag_out_of_range) {
    SetFlag<HardEvent::S_V>(8 * wrong);
    WaitFlag<HardEvent::S_V>(8 * wrong);
}

BARE_CASE(barrier_on_the_scalar_pipe) { wrong ? PipeBarrier<PIPE_S>() : PipeBarrier<PIPE_V>(); }

BARE_CASE(state_not_initialised) {
    if (!wrong) InitSocState();
    Duplicate(LocalTensor<float>(TPosition::VECCALC, 0, 8), 0.0f, 8);
    PipeBarrier<PIPE_ALL>();
}

BARE_CASE(end_with_a_busy_pipe) {
    InitSocState();
    Duplicate(LocalTensor<float>(TPosition::VECCALC, 0, 8), 0.0f, 8);
    if (!wrong) PipeBarrier<PIPE_ALL>();
}

BARE_CASE(cube_pipe_on_a_vector_core) {
    order<HardEvent::S_V>();
    wrong ? order<HardEvent::M_FIX>() : order<HardEvent::V_S>();
}

BARE_CASE(threads_on_the_910b) {
    if (wrong) asc_vf_call<order<HardEvent::S_V>>(dim3(32));
}

BARE_CASE(static_ub_overflow) {
    LocalTensor<uint8_t>(TPosition::VECCALC, 32, 184 * 1024 - 288 + wrong);
}

BARE_CASE(pipe_ub_overflow) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 184 * 1024 - 256 + wrong);
}

BARE_CASE(misaligned_tensor) { LocalTensor<float>(TPosition::VECCALC, wrong ? 16 : 32, 8); }

BARE_CASE(static_tensor_beside_a_pipe) {
    {
        TPipe pipe;
        if (wrong) LocalTensor<float>(TPosition::VECCALC, 0, 8);
    }
    LocalTensor<float>(TPosition::VECCALC, 0, 8);
}

BARE_CASE(two_pipes) {
    TPipe pipe;
    if (wrong) TPipe second;
}

BARE_CASE(composite_call_without_a_pipe) {
    InitSocState();
    if (wrong) CreateVecIndex(LocalTensor<float>(TPosition::VECCALC, 0, 8), 0.0f, 8);
}

BARE_CASE(too_many_buffers) {
    TPipe pipe;
    TBuf<> buffer;
    for (int i = 0; i < 64 + wrong; ++i) pipe.InitBuffer(buffer, 1);
}

BARE_CASE(part_outside_its_buffer) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 64);
    buffer.GetWithOffset<float>(8 + wrong, 32);
}

}  // namespace nps
