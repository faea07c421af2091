"""Each check of the 910B's model fires on a wrong kernel, and its instructions compute rightly."""

import ml_dtypes
import numpy as np
import pytest
from ascend.cases import POISON, library_for_910b, run_apart, runner
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.slow

A = (np.arange(512) * 37 % 64).astype(np.float32)
B = np.arange(1, 513, dtype=np.float32)
JUNK = POISON.view(np.float32)

# The right form of each of these leaves the first eight of B in c.
HAZARDS = {
    "read_after_a_copy": "Adds reads UB at 0 that pipe MTE2 wrote, with no MTE2_V event",
    "event_before_the_write": "no MTE2_V event",
    "broken_chain_of_events": "no MTE2_V event",
    "write_after_a_read": "DataCopy writes UB .* that pipe V read, with no V_MTE2 event",
    "scalar_read_of_a_vector_result": "GetValue reads .* no V_S event",
    "vector_read_of_a_scalar_store": "no S_V event",
    "dependent_vector_calls": "Adds reads .* no PipeBarrier<PIPE_V>",
    "update_in_place_after_a_read": "Adds writes .* read, with no PipeBarrier<PIPE_V>",
    "two_copies_to_one_place": "no PipeBarrier<PIPE_MTE2>",
    "copy_in_after_a_copy_out": "DataCopy reads global memory .* no MTE3_MTE2 event",
}

PIPE_FAILURES = {
    "flag_left_set": "flag V_MTE2 1 is still set",
    "flag_set_twice": "flag V_MTE2 0 is set twice",
    "wait_for_another_flag": "flag MTE3_S 0 is waited for but not set",
    "reserved_flag": "flag S_V 6 is reserved",
    "flag_out_of_range": "ids run from 0 to 7",
    "barrier_on_the_scalar_pipe": "PIPE_S> is not allowed",
    "state_not_initialised": "Duplicate before InitSocState",
    "end_with_a_busy_pipe": "ends while pipe V is busy",
    "cube_pipe_on_a_vector_core": "SetFlag needs a Cube core",
    "threads_on_the_910b": "lacks SIMT",
    "static_ub_overflow": "UB overflow: a tensor ends at byte 188161 of 188160",
    "pipe_ub_overflow": "UB overflow",
    "misaligned_tensor": "misaligned tensor",
    "static_tensor_beside_a_pipe": "cannot be mixed with a TPipe",
    "two_pipes": "only one live TPipe",
    "composite_call_without_a_pipe": "CreateVecIndex needs a TPipe",
    "too_many_buffers": "at most 64 buffers",
    "part_outside_its_buffer": "leaves its TBuf",
}

MEMORY_FAILURES = {
    "misaligned_copy": "DataCopy has a misaligned destination",
    "short_copy": "DataCopy of 36 bytes, which is no multiple of 32",
    "misaligned_global_operand": "misaligned operand in global memory",
    "copy_past_its_tensor": "DataCopy leaves its tensor in UB",
    "copy_past_its_allocation": "out-of-bounds DataCopy of 32 bytes",
    "element_past_its_tensor": "GetValue leaves its tensor",
    "tensor_without_memory": "it is in no buffer",
    "too_many_runs": "blockCount from 0 to 4095, not 4096",
    "run_too_long": "blockLen from 0 to 2097151",
    "split_element": "splits an element",
    "too_much_padding": "leftPadding from 0 to 8, not 9",
    "wide_padding": "with 0 only",
    "padded_copy_to_veccalc": "not VECCALC",
    "copy_within_ub_in_place": "DataCopy cannot work in place",
    "two_cores_copy_to_one_place": "DataCopyPad writes bytes that another core stores",
    "copy_of_what_another_core_wrote": "DataCopyPad reads bytes that another core stores",
    "load_of_what_another_core_wrote": "load reads bytes that another core stores",
    "stale_load": "may be stale",
    "stale_load_after_a_copy": "may be stale",
    "copy_out_after_a_copy_in": "DataCopy writes global memory .* no MTE2_MTE3 event",
    "copy_in_after_a_store": "no S_MTE2 event",
    "uncached_load_after_a_store": "load reads .* wrote, with no DataSyncBarrier",
    "two_stores_to_one_place": "store writes .* wrote, with no DataSyncBarrier",
    "store_after_a_cached_load": "store writes .* read, with no DataSyncBarrier",
    "store_after_an_uncached_load": "store writes .* read, with no DataSyncBarrier",
    "copy_in_of_a_store_under_way": "DataCopy reads .* no DataSyncBarrier",
    "copy_out_over_a_store_under_way": "DataCopy writes .* no DataSyncBarrier",
    "two_copies_out_to_one_place": "no PipeBarrier<PIPE_MTE3>",
}

VECTOR_FAILURES = {
    "misaligned_vector_operand": "Add has a misaligned source",
    "vector_past_its_tensor": "Add leaves its tensor",
    "too_many_repeats": "repeatTime from 0 to 255, not 256",
    "mask_too_long": "mask from 1 to 64, not 65",
    "destination_without_a_stride": "dstBlkStride from 1",
    "partial_overlap": "overlap in part",
    "repeat_reads_an_earlier_one": "after writing it: its operands overlap",
    "bfloat16_arithmetic": "Add does not take bfloat16",
    "int64_arithmetic": "Adds does not take int64",
    "integer_division": "Div does not take int32",
    "wide_logic": "And does not take int32",
    "byte_fill": "Duplicate does not take uint8",
    "missing_scatter": "lacks Scatter",
    "missing_cast": "lacks Cast from uint32 to float",
    "missing_round_mode": "does not take this round mode",
    "shift_too_far": "a shift from 0 to 32, not 33",
    "short_compare": "Compare of 288 bytes, which is no multiple of 256",
    "ordered_integer_compare": "equality only",
    "select_in_the_wrong_mode": "mode does not fit",
    "gather_by_element_number": "misaligned byte offset",
    "gather_past_its_source": "Gather leaves its tensor",
    "gather_in_place": "Gather reads .* its operands overlap",
    "gather_too_long": "count from 0 to 16383, not 16384",
    "unknown_pattern": "src1Pattern from 1 to 7",
    "broadcast_in_place": "Brcb reads .* its operands overlap",
    "index_after_a_vector_read": "CreateVecIndex writes .* no V_S event",
    "misaligned_sort": "Sort32 has a misaligned destination: .* of 256",
    "too_many_groups": "repeatTime from 0 to 255, not 256",
    "integer_keys": "Sort32 does not take int32",
    "key_without_an_order": "NaN or subnormal",
    "merge_of_unsorted_runs": "not sorted",
    "merge_of_one_run": "validBit of 3, 7 or 15, not 1",
    "merge_in_place": "MrgSort cannot work in place",
    "merge_of_a_long_run": "length from 0 to 4095, not 4096",
    "repeated_merge_of_three_runs": "four adjacent runs",
    "suspended_merge": "the model has no MrgSort with ifExhaustedSuspension",
}

FAILURES = HAZARDS | PIPE_FAILURES | MEMORY_FAILURES | VECTOR_FAILURES


def floats(*parts):
    return np.hstack(parts).astype(np.float32).view(np.int32)


def expected_results():
    a, b, n = A[:8], B[:8], np.arange(-3, 5, dtype=np.int32)
    with np.errstate(over="ignore"):
        halves = (A[:200] * 1001).astype(np.float16)
    chosen = B[:100][A[:100] > 30]
    order = np.argsort(-A[:256].reshape(2, 128), kind="stable") + np.array([[0], [128]])
    rounded = np.rint(B[:40] / 4), np.floor(b / 4), np.floor(b / 4 + 0.5)
    logical = (n.view(np.uint32) >> 1).view(np.int32)
    keeps_sign = n & -(2**31) | (n & 1) << 30
    sums = A[:24].reshape(3, 8)[:, :5].sum(axis=1)
    return {
        "strided_copies": floats(B[1:9], B[40:56], B[17:25]),
        "padded_copies": floats(
            -1, B[1:4], [-1] * 4, [0] * 8, -1, B[5:8], [-1] * 4, B[:6], [JUNK] * 2
        ),
        "exact_copies": floats([0] * 513, B[:3], 0, B[16:19]),
        "fresh_ub": floats([JUNK] * 8),
        "binary_arithmetic": floats(
            (A + B)[:70], 0, 0, a - b, a * b, a / b, np.maximum(a, b), np.minimum(a, b)
        ),
        "scalar_arithmetic": floats(
            -3 * a, np.maximum(a, 20), np.minimum(a, 20), np.sqrt(a), 3 * a
        ),
        "integer_arithmetic": np.hstack(
            [n << 30, n >> 1, logical, keeps_sign, ~n, n & (n >> 1), n | (n >> 1)]
        ),
        "strided_arithmetic": floats(a @ B[:128].reshape(8, 16)),
        "casts": floats(halves, *rounded),
        "compare_and_select": floats(np.maximum(A, B)[:128], np.where(A >= 30, A, -1)[:60]),
        "compaction": floats(len(chosen), 64, [0] * 6, B[1:128:2], chosen),
        "gathering": floats(B[A[:100].astype(int) + 2]),
        "reductions": floats(0, 0, sums),
        "sorting": np.hstack([floats(A[order.ravel()]), order.ravel()]),
    }


RESULTS = expected_results()


@pytest.fixture(scope="module")
def library(stand_in):
    return library_for_910b(stand_in)


@pytest.fixture(scope="module")
def run(library):
    return runner(library)


@pytest.mark.parametrize("name", FAILURES)
def test_wrong_kernel_fails_and_its_twin_then_passes(run, name):
    with pytest.raises(RuntimeError, match=FAILURES[name]):
        run(name, wrong=True)
    right = run(name)
    if name in HAZARDS:
        assert_array_equal(right[:8], floats(B[:8]))


@pytest.mark.parametrize("name", RESULTS)
def test_instructions_write_their_results_and_nothing_else(run, name):
    got, want = run(name), RESULTS[name]
    assert_array_equal(got, np.pad(want, (0, len(got) - len(want))))


def test_sixteen_bit_conversions_match_numpy(run):
    bits = np.arange(1 << 16, dtype=np.uint32)
    types = [np.float16, ml_dtypes.bfloat16]
    inputs = [(bits << 16 | low).view(np.float32) for low in (0x8000, 0x3000)]
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = [bits.astype(np.uint16).view(dtype) for dtype in types]
        narrow += [values.astype(dtype) for values in inputs for dtype in types]
        want = np.stack([values.astype(np.float32) for values in narrow], axis=1)
    assert_array_equal(run("conversions").view(np.float32).reshape(-1, 6), want)


@pytest.mark.parametrize(
    ("soc", "accepted"),
    [
        ("Ascend910B3", True),
        ("Ascend910_9391", True),
        ("Ascend910A", False),
        ("Ascend950PR", False),
    ],
)
def test_the_library_takes_only_its_own_family_of_cards(library, soc, accepted):
    outcome = run_apart(library, "fresh_ub", NPSPARSE_SIM_SOC=soc)
    assert outcome.stdout.startswith(str(POISON)) == accepted
    assert (f"Ascend910B family, but the card is an {soc}" in outcome.stdout) != accepted
