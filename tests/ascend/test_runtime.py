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


def calls_during(model, work, *names):
    before = [model.nps_sim_calls(name.encode()) for name in names]
    work()
    return [model.nps_sim_calls(name.encode()) - n for name, n in zip(names, before, strict=True)]


def test_launches_do_not_fill_the_log(model):
    x = sp.asarray(np.ones(10, np.float32))

    def work():
        for _ in range(30):
            np.add(x, x, out=x)
        sp.synchronize()

    sp.synchronize()
    assert calls_during(model, work, "aclrtGetLastError") == [2]


def test_each_launch_can_be_checked_at_once(run_script):
    script = """
        import ctypes
        from npsparse._runtime.device import backend_path

        model = ctypes.CDLL(backend_path(sp.get_device().replace(":", "")))
        x = sp.asarray(np.ones(10, np.float32))
        try:
            model.nps_sim_fail_after(ctypes.c_int64(1))  # the first call asks for the context
            np.add(x, x, out=x)
            print("queued")
            sp.synchronize()
        except RuntimeError as error:
            print(error)
        """
    assert run_script(script).startswith("queued\na launch")
    assert run_script(script, NPSPARSE_CHECK_LAUNCHES="1").startswith("map failed")


def test_a_small_read_queues_its_copies_and_waits_once(model):
    x = sp.asarray(np.ones(10, np.float32))
    names = "aclrtMemcpyAsync", "aclrtSynchronizeStream", "aclrtMemcpy"
    assert calls_during(model, x.get, *names) == [2, 1, 0]


@pytest.mark.parametrize("size", [1, 1040, 2000])
@pytest.mark.parametrize("start", [1, 15, 16])
def test_transfers_of_slices_need_no_alignment(simulator, start, size):
    host = np.arange(3000, dtype=np.float32)
    array, part = sp.asarray(host), slice(start, start + size)
    assert_array_equal(array[part].get(), host[part])
    np.asarray(array[part])[...] = host[part] = -1
    assert_array_equal(array.get(), host)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("acl.aclrtResetDevice(0)", "[1.]"),
        ("acl.aclrtResetDevice(0) + acl.aclrtResetDevice(0)", "use of the dead stream"),
        ("acl.aclFinalize() + acl.aclInit(None)", "use of the dead stream"),
    ],
)
@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
def test_a_card_outlives_another_librarys_reset_but_not_its_last(run_script, ending, outcome):
    output = run_script(f"""
        import ctypes, os
        from npsparse._runtime.device import backend_path

        acl = ctypes.CDLL(backend_path("sim950"))
        assert acl.aclInit(None) == acl.aclrtSetDevice(0) == 0
        x, stream = sp.asarray([1.0]), ctypes.c_void_p(sp.get_stream().ptr)
        assert {ending} == acl.aclrtSetDevice(0) == 0
        os.dup2(1, 2)
        if acl.aclrtSynchronizeStream(stream) == 0:
            print(x.get())
        """)
    assert outcome in output


@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
def test_cards_are_listed_without_being_opened(run_script):
    output = run_script("""
        import ctypes, importlib.util, sys, types

        backend = sys.modules["npsparse._backend_npu950"] = types.ModuleType("backend")
        backend.__spec__ = importlib.util.find_spec("npsparse._backend_sim950")
        model = ctypes.CDLL(backend.__spec__.origin)
        print(*sp.devices()[:3], model.nps_sim_calls(b"aclrtSetDevice"))
        """)
    assert output == "npu:0 npu:1 cpu 1\n"  # once, for sim:950
