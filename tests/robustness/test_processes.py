"""Threads that share a matrix, forks, Ctrl-C, and exit with work in flight."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run_script
from robustness.operations import OURS, SCIPYS, outcome, same_values, supported, untidy

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

# Each entry of the one-column A stands for all of B, so the work is immense and the operands small.
ENDLESS_PRODUCTS = """
    def repeated(rows, each):
        size = rows * each
        parts = np.ones(size, np.float32), np.zeros(size, np.int32), np.arange(rows + 1) * each
        return sp.csr_array(parts, shape=(rows, 1))

    on_cpu = sp.get_device() == "cpu"
    A = repeated(4000, 1000) if on_cpu else repeated(100, 100)
    wide = np.ones((1, 40_000 if on_cpu else 20_000), np.float32)
    B = sp.csr_array(wide)
    sp.synchronize()
"""


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_threads_make_the_first_use_of_a_matrix_together(format):
    def make():
        return getattr(sp, f"{format}_array")(untidy(format), device="cpu")

    def run(operation, A):
        with sp.use_device("cpu"):
            return outcome(operation, A)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with sp.use_device("cpu"), ThreadPoolExecutor(3) as pool:
            for name, operation, want in supported(SCIPYS | OURS, make):
                results = pool.map(run, [operation] * 3, [make()] * 3)
                assert all(same_values(got, want) for got in results), name
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.slow
def test_ctrl_c_ends_long_products_and_exit_does_not_wait_for_them(device, tmp_path):
    # In user time: a busy machine stretches the clock's, and the simulator's page faults.
    script = """
    import resource, signal, threading, time

    def user_time():
        return resource.getrusage(resource.RUSAGE_THREAD).ru_utime

    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for product in (lambda: A @ B, lambda: (A @ wide).get()):
        start = user_time()
        signal.setitimer(signal.ITIMER_PROF, 0.2)
        try:
            product()
        except KeyboardInterrupt:
            print(user_time() - start)
    if on_cpu:
        assert (B @ B.T).toarray() == wide.size

    class Slow:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)

    keeps_the_interpreter_exiting = Slow()
    threading.Thread(target=A.__matmul__, args=[B], daemon=True).start()
    time.sleep(0.1)
    """
    delays = np.array(run_script(ENDLESS_PRODUCTS + script, device, tmp_path).split(), float)
    assert len(delays) == 2 and delays.max() < 1.2


@pytest.mark.slow
def test_an_interrupted_wait_loses_no_work(simulator, tmp_path):
    script = """
    import signal

    A = sp.csr_array(np.ones((60, 60), np.float32))
    results = [A @ np.ones((60, 60), np.float32) for _ in range(30)]

    def interrupt_once(*_):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt_once)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        sp.synchronize()
    except KeyboardInterrupt:
        print(all((result.get() == 60).all() for result in results))
    """
    assert run_script(script, simulator, tmp_path) == "True\n"


@pytest.mark.slow
def test_a_child_forked_beside_busy_threads_works_on_cpu(device, tmp_path):
    script = """
    import os, signal, threading

    A = sp.csr_array(np.ones((150, 150)), device="cpu")
    stop = threading.Event()

    def work():
        while not stop.is_set():
            A @ A

    busy = threading.Thread(target=work)
    busy.start()
    for _ in range(5):
        if os.fork() == 0:
            signal.alarm(100)
            sp.synchronize()
            os._exit(0 if (A @ A).sum() == 150**3 else 1)
        print(os.wait()[1])
    stop.set()
    """
    assert run_script("\n    sp.get_device()" + script, device, tmp_path).split() == ["0"] * 5


@pytest.mark.slow
def test_products_between_blas_calls_survive_forks_and_exit(tmp_path):
    script = """
    import os, signal, threading, time
    import scipy.linalg
    from threadpoolctl import threadpool_limits

    signal.alarm(100)
    threadpool_limits(2)
    A, x = sp.csr_array(np.ones((400, 400))), np.ones(50_000)

    def products():
        return all((A @ x[:400] == 400).all() for _ in range(20))

    def work():
        while products():
            pass
        print("wrong")

    threading.Thread(target=work, daemon=True).start()
    for dot in [np.dot] * 3 + [scipy.linalg.blas.ddot] * 3:
        print(dot(x, x) == len(x) and products())
        time.sleep(0.03)
        if os.fork() == 0:
            signal.alarm(100)
            os._exit(0 if dot(x, x) == len(x) and products() else 1)
        print(os.wait()[1] == 0)
    x @ x
    time.sleep(0.03)
    """
    assert run_script(script, "cpu", tmp_path).split() == ["True"] * 12
