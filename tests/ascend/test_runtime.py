"""The ACL host code under stress: memory running out, failing calls, forks, threads and exit."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import processes
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp

MIB = 1 << 20


@pytest.fixture
def run_script(simulator, tmp_path):
    return functools.partial(processes.run_script, device=simulator, folder=tmp_path)


def small_matrix(rng):
    counts = rng.integers(0, 4, (40, 40)) * (rng.random((40, 40)) < 0.2)
    return scipy.sparse.csr_array(counts.astype(np.float32))


@pytest.mark.parametrize("size", [0, 1, 4096, 4097, MIB, MIB + 1])
def test_transfers_on_both_sides_of_the_staging_limits(simulator, rng, size):
    sources = [rng.integers(0, 256, size, np.uint8) for _ in range(3)]
    wanted = [source.copy() for source in sources]

    uploaded = [sp.asarray(source) for source in sources]
    for source in sources:
        source[:] = 0

    for array, want in zip(uploaded, wanted, strict=True):
        assert_array_equal(array.get(), want)


def test_a_small_upload_does_not_wait(simulator):
    sp.synchronize()
    with sp.profile() as record:
        sp.asarray(np.ones(100, np.float32))
    assert (record.syncs, record.bytes_to_device) == (0, 400)


def test_freed_blocks_are_reused(model):
    sp.asarray(np.ones(5000))
    held = model.nps_sim_bytes_in_use()
    for size in range(5000, 5100):
        sp.asarray(np.ones(size))
    assert model.nps_sim_bytes_in_use() == held


def test_a_full_device_empties_its_cache_and_then_names_the_size(run_script):
    output = run_script(
        """
        def mebibytes(count):
            return sp.asarray(np.ones(count << 20, np.uint8))

        kept = mebibytes(8)
        mebibytes(3)
        also_kept = mebibytes(6)
        try:
            mebibytes(4)
        except MemoryError as error:
            print(error)
        assert kept.get().all() and also_kept.get().all() and mebibytes(1).get().all()
        """,
        NPSPARSE_SIM_MEMORY=str(16 * MIB),
    )
    assert f"cannot allocate {4 * MIB} bytes" in output


def test_each_call_of_a_product_may_fail(model, rng):
    host = small_matrix(rng)
    want = (host @ host).toarray()
    matrix = sp.csr_array(host)
    (matrix @ matrix).get()
    held = model.nps_sim_bytes_in_use()
    raised = 0

    for calls in itertools.count():
        model.nps_sim_fail_after(calls)
        try:
            assert_array_equal((matrix @ matrix).get().toarray(), want)
        except RuntimeError as error:
            assert "507000" in str(error) and "injected failure" in str(error)
            raised += 1
        if model.nps_sim_fail_after(-1) >= 0:
            break
        assert_array_equal(matrix.get().toarray(), host.toarray())

    assert raised > 5
    assert model.nps_sim_bytes_in_use() == held


def test_threads_share_a_device(simulator, rng):
    host = small_matrix(rng)
    matrix = sp.csr_array(host)
    vectors = rng.integers(0, 9, (64, 40)).astype(np.float32)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: ((matrix @ matrix) @ x).get(), vectors))

    assert_array_equal(results, vectors @ (host @ host).T)


def test_a_forked_child_is_told_to_spawn(run_script):
    output = run_script("""
        import os, sys

        array = sp.asarray(np.arange(5))
        if os.fork() == 0:
            try:
                array.get()
            except RuntimeError as error:
                print(error)
            del array
            sys.exit()
        assert os.wait()[1] == 0
        print(array.get())
        """)
    assert "'spawn'" in output
    assert "[0 1 2 3 4]" in output


def test_exit_is_clean_with_work_in_flight(run_script):
    output = run_script("""
        import threading

        def work():
            while True:
                (sp.asarray(np.ones(1000, np.float32)) + 1).get()

        threading.Thread(target=work, daemon=True).start()
        queued = sp.asarray(np.ones(1000, np.float32)) + 1
        print("done")
        """)
    assert output == "done\n"
