"""What orders work across streams, and that the simulator objects when it is taken out."""

import ctypes
import functools
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import processes
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp

VALUES = np.arange(300, dtype=np.float32)


def address_of(array):
    return array._storage.span.address


def unprotected(array):
    """Return the same memory as an array of which npsparse knows no earlier use, nor tells any."""
    span = array._device_._native["borrow"](address_of(array), array.size, array.dtype)
    return array._device_.adopt(span, array.shape)


def outcome(protected, array, expected):
    if protected:
        sp.synchronize()
        assert_array_equal(array.get(), expected)
    else:
        with pytest.raises(RuntimeError, match=r"unordered accesses|freed to the cache"):
            sp.synchronize()
        sp.synchronize()


@pytest.fixture(params=[True, False], ids=["protected", "unprotected"])
def protected(request, simulator):
    sp.memory_pool().free_all_blocks()
    return request.param


def test_an_event_orders_two_streams(protected):
    with sp.Stream() as first:
        x = sp.asarray(VALUES) + 1
    with sp.Stream() as second:
        if protected:
            second.wait_event(first.record())
        y = unprotected(x) * 2
    outcome(protected, y, 2 * VALUES + 2)


def test_a_result_is_used_on_another_stream_with_no_event(protected):
    with sp.profile() as record:
        with sp.Stream():
            x = sp.asarray(VALUES) + 1
        with sp.Stream():
            y = (x if protected else unprotected(x)) * 2
    assert record.syncs == 0
    outcome(protected, y, 2 * VALUES + 2)


def test_a_write_waits_for_the_readers_on_other_streams(protected):
    x = sp.asarray(VALUES)
    sp.synchronize()
    with sp.Stream():
        y = (x if protected else unprotected(x)) * 2
    with sp.Stream():
        x[...] = 0
    outcome(protected, y, 2 * VALUES)


def test_memory_is_dropped_under_queued_work(protected):
    x = sp.asarray(VALUES)
    sp.synchronize()
    address = address_of(x)
    with sp.Stream():
        y = (x if protected else unprotected(x)) * 2
    del x
    other = sp.asarray(-VALUES)
    assert (address_of(other) != address) == protected
    outcome(protected, y, 2 * VALUES)


def test_a_block_changes_streams_once_its_work_is_done(simulator):
    sp.memory_pool().free_all_blocks()
    with sp.Stream() as stream:
        address = address_of(sp.asarray(VALUES))
        assert address_of(sp.asarray(VALUES)) == address
    stream.synchronize()
    assert address_of(sp.asarray(VALUES)) == address


def test_memory_goes_back_to_the_runtime_only_after_every_stream(simulator):
    x, results = sp.asarray(VALUES), []
    for factor in range(3):
        with sp.Stream():
            results.append(x * factor)
    del x
    sp.memory_pool().free_all_blocks()
    assert_array_equal([result.get() for result in results], np.outer(range(3), VALUES))


def test_readers_do_not_wait_for_each_other(model):
    x = sp.asarray(VALUES)
    sp.synchronize()
    before = model.nps_sim_calls(b"aclrtStreamWaitEvent")
    for _ in range(3):
        with sp.Stream():
            x + 1
    assert model.nps_sim_calls(b"aclrtStreamWaitEvent") == before


def test_every_primitive_may_run_on_a_stream_of_its_own(simulator, monkeypatch, rng):
    """A primitive that wrote to an argument without saying so would meet a reader here."""
    device, streams = sp.get_stream()._home, itertools.cycle([sp.Stream() for _ in range(5)])

    def moved(primitive, *arguments):
        with next(streams):
            return primitive(*arguments)

    for name, primitive in device.primitives.items():
        monkeypatch.setitem(device.primitives, name, functools.partial(moved, primitive))
    host = scipy.sparse.csr_array(rng.integers(0, 9, (20, 20)) // 6, dtype=np.float32)

    def work(A):
        B = (A @ A.T + A).tocoo().tocsc()
        B.data *= 2
        C = B[::2, [3, 1, 1]].tocsr().multiply(3)
        C.sort_indices()
        return C.toarray() + (A @ np.ones((20, 3), np.float32))[:10] + A.sum(0)[:3]

    assert_array_equal(work(sp.csr_array(host)).get(), work(host))
    plan = sp.ops.SpGEMMPlan(A := sp.csr_array(host), A)
    for product in [plan.compute(A, A) for _ in range(3)]:
        assert_array_equal(product.toarray().get(), (host @ host).toarray())


def faulty_result():
    indices = sp.asarray(np.array([0, 7], np.int32))
    arrays = sp.asarray(np.arange(3, dtype=np.int32)), indices, sp.asarray(VALUES[:2])
    return indices._device_.primitives["spmm"](*arrays, 2, sp.asarray(VALUES[:2]), 1)


@pytest.mark.parametrize("wait", ["stream", "event", "device", "consumer", "thread"])
def test_a_fault_is_raised_once_by_the_next_wait_behind_it(simulator, wait):
    sound, unrelated = sp.asarray(VALUES), sp.Stream()
    sp.synchronize()
    with sp.Stream() as stream:
        result = faulty_result()
    event = stream.record()
    with unrelated:
        assert_array_equal((sound + 1).get(), VALUES + 1)

    def consume():
        with sp.Stream(simulator):
            passed_on = result + 1
        with sp.Stream(simulator):
            passed_on.get()

    waits = {"stream": stream.synchronize, "event": event.synchronize, "device": sp.synchronize}
    with pytest.raises(ValueError, match="out of range"), ThreadPoolExecutor(1) as pool:
        pool.submit(consume).result() if wait == "thread" else waits.get(wait, consume)()
    if wait == "thread":  # the thread that queued the work is told as well
        with pytest.raises(ValueError, match="out of range"):
            stream.synchronize()
    sp.synchronize()


def test_a_fault_on_a_dropped_stream_is_not_lost(simulator):
    with sp.Stream():
        faulty_result()
    with pytest.raises(ValueError, match="out of range"):
        sp.synchronize()


@pytest.mark.parametrize("faulty", [False, True])
def test_the_owner_may_destroy_a_borrowed_stream(model, capfd, faulty):
    sp.synchronize()
    handle = ctypes.c_void_p()
    assert model.aclrtCreateStream(ctypes.byref(handle)) == 0
    with sp.Stream.from_external(handle.value):
        x = faulty_result() if faulty else sp.asarray(VALUES) + 1
    assert model.aclrtDestroyStream(handle) == 0
    if faulty:
        with pytest.raises(ValueError, match="out of range"):
            x.get()
    else:
        assert_array_equal((x * 2).get(), 2 * VALUES + 2)
    del x
    sp.memory_pool().free_all_blocks()
    sp.synchronize()
    assert capfd.readouterr().err == ""


def test_what_is_no_stream_cannot_be_borrowed(simulator):
    with pytest.raises(RuntimeError, match="is no live stream"):
        sp.Stream.from_external(4096)


@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
def test_the_seed_decides_which_stream_goes_first(simulator, tmp_path):
    script = """
        x = sp.asarray(np.zeros(1, np.float32))
        for _ in range(12):
            sp.synchronize()
            streams = sp.Stream(), sp.Stream()
            for number, stream in enumerate(streams, 1):
                span = x._device_._native["borrow"](x._storage.span.address, 1, x.dtype)
                with stream:
                    x._device_.adopt(span, (1,))[...] = number
            streams[0].wait_event(streams[1].record())
            try:
                streams[0].synchronize()
            except RuntimeError:
                sp.synchronize()
                print(int(x[0]), end="")
        """
    first, again, other = (
        processes.run_script(script, simulator, tmp_path, NPSPARSE_SIM_SEED=seed) for seed in "112"
    )
    assert (len(first), set(first)) == (12, {"1", "2"})
    assert first == again != other
