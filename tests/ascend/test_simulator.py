"""Each check of the simulator fires on a wrong kernel, and lets its right twin pass."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ascend.cases import POISON, library_for_950, run_apart, runner
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.slow

THREAD = np.arange(80)
WARP = THREAD // 32

MEMORY_FAILURES = {
    "store_past_the_end": "507035.*block 0: thread 2: out-of-bounds store .* offset 12 .* 12",
    "store_before_the_start": "out-of-bounds store of 4 bytes at offset -4",
    "load_past_the_end": "out-of-bounds load of 4 bytes at offset 8",
    "misaligned_load": "misaligned load",
    "host_pointer_in_a_kernel": "no device address",
    "use_of_a_cached_block": "load of memory that has been freed to the cache",
    "free_before_the_kernel_ran": "store of memory that has been freed$",
    "double_free": "aclrtFree .* 100000.* not the start of a live allocation",
    "empty_allocation": "cannot allocate 0 bytes",
    "copy_past_the_end": "out-of-bounds copy of 16 bytes",
    "misaligned_copy": "must both be aligned to 64 bytes",
    "overlapping_copy": "overlaps itself",
    "copy_of_the_wrong_kind": "is not of kind",
    "thread_without_a_device": "107002",
    "stream_of_another_context": "107003.* the thread's context is of device 1",
    "memory_of_another_device": "a task on device 0 uses memory of device 1",
    "event_that_cannot_be_waited_for": "lacks ACL_EVENT_SYNC",
    "event_of_another_device": "the event is of device 1",
    "destroyed_event": "is no live event",
    "read_without_waiting": "unordered accesses: stream . writes memory that the host reads",
    "free_before_the_host_knows": "unordered accesses: the host frees memory that stream . writes",
    "reported_fault": "a stored index is out of range",
    "fault_read_by_another_thread": "a stored index is out of range",
}

THREAD_FAILURES = {
    "no_blocks": "107000.* 1 to 65535 blocks, not 0",
    "too_many_blocks": "1 to 65535 blocks, not 65536",
    "too_much_ub": "at most 221184 bytes of UB",
    "ub_overflow": "UB overflow",
    "no_threads": "1 to 2048 threads, not 0",
    "too_many_threads": "1 to 2048 threads, not 2049",
    "store_into_the_next_ub_array": "out-of-bounds store .* of a UB array of 320 bytes",
    "return_before_a_barrier": "divergent barrier: 79 of 80 threads wait at .*thread_cases.cpp",
    "two_barriers": "divergent barrier: at .* while other threads wait at",
    "two_warp_calls": "divergent warp call",
    "odd_shuffle_width": "power of two",
    "wide_atomic_in_ub": "UB has no 64-bit atomics",
    "scalar_call_in_a_thread": "GetBlockIdx exists only outside",
    "barrier_in_scalar_code": "only inside SIMT functions",
}

COLLECTIVES = {
    "shuffle": THREAD // 8 * 8 + 3,
    "shuffle_up": np.where(THREAD % 16 >= 3, THREAD - 3, THREAD),
    "shuffle_xor": THREAD ^ 5,
    "rank_by_ballot": [sum(t % 3 == 0 for t in range(i // 32 * 32, i)) for i in THREAD],
    "active_lanes": np.where(THREAD % 4 == 0, 0, np.array([24, 24, 12])[WARP]),
    "warp_maximum": np.array([31, 63, 79])[WARP] - 100,
    "atomics": np.array([THREAD.sum(), 79, 255, 7])[THREAD % 4],
}


@pytest.fixture(scope="module")
def library(stand_in):
    return library_for_950(stand_in)


@pytest.fixture(scope="module")
def run(library):
    return runner(library)


@pytest.mark.parametrize("name", [*MEMORY_FAILURES, *THREAD_FAILURES])
def test_wrong_kernel_fails_and_its_twin_then_passes(run, name):
    with pytest.raises(RuntimeError, match=(MEMORY_FAILURES | THREAD_FAILURES)[name]):
        run(name, wrong=True)
    assert_array_equal(run(name), THREAD if name in THREAD_FAILURES else [0, 1, 2])


@pytest.mark.parametrize(
    "name",
    [
        "read_of_recycled_memory",
        "missing_barrier",
        "read_of_fresh_ub",
        "read_of_an_inactive_lane",
    ],
)
def test_what_was_never_written_reads_as_poison(run, name):
    assert POISON in run(name, wrong=True)
    right = run(name)
    assert_array_equal(right, np.arange(max(right.size, 3)))


def test_the_host_cannot_dereference_device_memory(library):
    assert run_apart(library, "host_dereference").stdout.split() == ["0", "1", "2"]
    assert run_apart(library, "host_dereference", wrong=True).returncode == -signal.SIGSEGV


@pytest.mark.parametrize("name", COLLECTIVES)
def test_warp_calls_and_atomics(run, name):
    assert_array_equal(run(name), COLLECTIVES[name])


def test_the_seed_decides_the_order_of_blocks_warps_and_lanes(library):
    def tickets(seed):
        text = run_apart(library, "order", NPSPARSE_SIM_SEED=seed).stdout
        return np.array(text.split(), int).reshape(8, 4, 32)

    first, second = tickets("1"), tickets("2")

    assert_array_equal(first, tickets("1"))
    assert_array_equal(np.sort(first, axis=None), np.arange(1024))
    for level in (lambda t: t // 128, lambda t: t // 32 % 4, lambda t: t % 32):
        assert (level(first) != level(second)).any()


def test_a_bad_setting_is_named(library):
    outcome = run_apart(library, "order", NPSPARSE_SIM_CORES="many")
    assert "NPSPARSE_SIM_CORES is 'many'" in outcome.stdout


def test_host_threads_share_the_model(run):
    names = [*COLLECTIVES] * 20
    with ThreadPoolExecutor(4) as pool:
        for name, got in zip(names, pool.map(run, names), strict=True):
            assert_array_equal(got, COLLECTIVES[name])
