"""Streams, events and the memory pool, as they behave on every device."""

import asyncio
import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp

HOST = scipy.sparse.csr_array(np.arange(36, dtype=np.float32).reshape(6, 6) % 5)
MIB = 1 << 20


def test_a_block_makes_its_stream_current(device):
    default, outer, inner = sp.get_stream(), sp.Stream(), sp.Stream(device)
    assert len({default, outer, inner, sp.get_stream(device)}) == 3
    with outer as entered:
        assert entered is outer is sp.get_stream()
        with pytest.raises(KeyError), inner, outer, inner:
            assert sp.get_stream(device) == inner
            raise KeyError
        assert sp.get_stream() == outer
        with default:
            assert sp.get_stream() == default
    assert sp.get_stream() == default
    assert (outer.device, type(outer.ptr)) == (device, int)
    assert device in repr(outer)


def test_each_device_has_its_own_current_stream(simulator):
    with sp.Stream() as ours, sp.Stream("cpu") as other:
        assert (sp.get_device(), sp.get_stream(), sp.get_stream("cpu")) == (simulator, ours, other)


def test_an_event_is_done_once_waited_for(device):
    first, second = sp.Stream(), sp.Stream()
    with first:
        product = sp.csr_array(HOST) @ np.ones(6, np.float32)
    event = first.record()
    second.wait_event(event)
    second.synchronize()
    assert event.done is True
    event.synchronize()
    assert_array_equal(product.get(), HOST.sum(1))


def test_threads_have_their_own_current_streams_and_share_arrays(device):
    matrix, shared = sp.csr_array(HOST), sp.Stream()

    def work(k):
        with shared if k % 2 else sp.Stream(device) as stream:
            result = (matrix @ matrix) * k
            assert sp.get_stream(device) is stream
            return result

    with sp.Stream(), ThreadPoolExecutor(4) as pool:
        assert pool.submit(sp.get_stream, device).result() != sp.get_stream()
        results = list(pool.map(work, range(12)))
    for k, result in enumerate(results):
        assert_array_equal(result.toarray().get(), (HOST @ HOST).toarray() * k)


def test_tasks_have_their_own_current_streams(device):
    total, shared = sp.asarray(np.zeros(50, np.float32)), sp.Stream()

    async def add(stream, turns):
        with stream:
            for _ in range(turns):
                total[...] += 1
                await asyncio.sleep(0)
                assert sp.get_stream() is stream

    async def main():
        await asyncio.gather(add(shared, 1), add(sp.Stream(), 2), add(shared, 3))

    asyncio.run(main())
    assert_array_equal(total.get(), 6)


def test_streams_may_be_dropped_with_work_queued(device):
    x, handles = sp.asarray(np.zeros(50, np.float32)), set()
    for _ in range(40):
        with sp.Stream() as stream:
            x = x + 1
        handles.add(stream.ptr)
    assert_array_equal(x.get(), 40)
    assert len(handles) < 40


def test_a_borrowed_stream_is_the_same_stream(device):
    assert sp.Stream.from_external(sp.get_stream().ptr) == sp.get_stream()
    own = sp.Stream()
    with sp.Stream.from_external(own.ptr, device) as borrowed:
        x = sp.asarray(np.ones(5)) + 1
    assert borrowed.ptr == own.ptr
    del borrowed
    own.synchronize()
    assert_array_equal(x.get(), 2)


def test_bad_input_is_refused(device):
    stream, pool = sp.Stream(), sp.memory_pool()
    for error, text, call, argument in [
        (TypeError, "a name", sp.Stream, 0),
        (ValueError, "unknown device", sp.get_stream, "gpu"),
        (ValueError, "unknown device", sp.memory_pool, "gpu"),
        (TypeError, "as an integer", sp.Stream.from_external, None),
        (TypeError, "as an integer", sp.Stream.from_external, 1.0),
        (ValueError, "address", sp.Stream.from_external, -1),
        (TypeError, "Stream.record", stream.wait_event, stream),
        (TypeError, "cannot be copied", pickle.dumps, stream),
        (TypeError, "cannot be copied", copy.copy, stream),
        (TypeError, "whole number", pool.set_limit, 1e9),
        (ValueError, "negative", pool.set_limit, -1),
    ]:
        with pytest.raises(error, match=text):
            call(argument)


def test_an_event_of_another_device_is_refused(simulator):
    with pytest.raises(ValueError, match=r"event\.synchronize"):
        sp.Stream().wait_event(sp.Stream("cpu").record())


@pytest.fixture
def pool(device):
    gc.collect()
    pool = sp.memory_pool()
    pool.free_all_blocks()
    yield pool
    pool.set_limit(None)


def mebibytes(count):
    return sp.csr_array((count << 8, 1024), dtype=np.float32).toarray()


def test_the_pool_counts_keeps_and_frees(pool):
    held = pool.used_bytes()
    assert pool.total_bytes() == held
    array = mebibytes(1)
    assert pool.used_bytes() == held + MIB
    del array
    assert pool.used_bytes() == held
    assert pool.total_bytes() >= held + MIB
    pool.free_all_blocks()
    assert pool.total_bytes() == held


def test_the_pool_keeps_within_its_limit(pool):
    limit = pool.used_bytes() + 5 * MIB // 2
    pool.set_limit(limit)
    mebibytes(2)
    kept = mebibytes(1)
    assert pool.total_bytes() <= limit
    with pytest.raises(MemoryError, match=f"limit of {limit}"):
        mebibytes(2)
    pool.set_limit(0)
    assert not kept.get().any()
    del kept
    pool.set_limit(None)
    assert mebibytes(3).shape == (768, 1024)


def test_the_array_module_is_ours_if_any_value_is(device):
    class Derived(sp.csr_array):
        pass

    A = Derived(HOST)
    others = sp.asarray([1.0]), sp.csr_matrix(A).todense(), sp.linalg.aslinearoperator(A)
    for ours in (A, sp.csr_array(HOST), sp.lil_matrix(HOST), sp.dia_array(HOST), *others):
        assert sp.get_array_module(ours) is sp.get_array_module(HOST, 1, ours) is sp
    assert sp.get_array_module() is scipy.sparse
    assert sp.get_array_module(HOST, np.ones(2), None, sp.csr_array) is scipy.sparse
