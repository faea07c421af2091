"""Thread counts and memory limits, and products that are interrupted or edited while they run."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import threadpoolctl

import npsparse as sp
from npsparse._primitives import products
from npsparse._runtime.cpu import CPU
from npsparse._runtime.threads import initial_threads

UNLIMITED = 2**63 - 1
MEMINFO = {"proc/meminfo": "MemTotal: 9000 kB\nMemAvailable:    4000 kB\nSwapFree: 96 kB\n"}
SYSTEMS = {
    "nothing readable": ({}, (UNLIMITED, UNLIMITED)),
    "no cgroup": (MEMINFO, (4096 * 1024, UNLIMITED)),
    "version 2, limited by an ancestor": (
        MEMINFO
        | {
            "proc/self/cgroup": "0::/jobs/ours\n",
            "sys/fs/cgroup/jobs/ours/memory.max": "max\n",
            "sys/fs/cgroup/jobs/ours/cpu.max": "max 100000\n",
            "sys/fs/cgroup/jobs/memory.max": "1000\n",
            "sys/fs/cgroup/jobs/memory.current": "900\n",
            "sys/fs/cgroup/jobs/memory.stat": "anon 700\ninactive_file 30\nactive_file 4\n",
            "sys/fs/cgroup/jobs/cpu.max": "250000 100000\n",
        },
        (134, 3),
    ),
    "version 1, inside a container": (
        MEMINFO
        | {
            "proc/self/cgroup": "5:cpuset:/\n4:cpu,cpuacct:/docker/ours\n3:memory:/docker/ours\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000\n",
            "sys/fs/cgroup/memory/memory.usage_in_bytes": "2000\n",
            "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 500\n",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "50000\n",
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
        },
        (3500, 1),
    ),
    "version 1, unlimited": (
        {
            "proc/self/cgroup": "4:cpu:/\n",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n",
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
        },
        (UNLIMITED, UNLIMITED),
    ),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_limits_are_read_from_the_system(tmp_path, system):
    files, limits = SYSTEMS[system]
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert CPU.primitives["system_limits"](f"{tmp_path}/") == limits


@pytest.mark.parametrize(
    ("ours", "openmp", "quota", "threads"),
    [
        ("", "", UNLIMITED, 8),
        ("", "", 3, 3),
        ("", "4,2", UNLIMITED, 4),
        ("", "64", UNLIMITED, 8),
        ("12", "4", 3, 12),
    ],
)
def test_initial_thread_count(monkeypatch, ours, openmp, quota, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setenv("NPSPARSE_NUM_THREADS", ours)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert initial_threads(quota) == threads


@pytest.mark.parametrize("text", ["0", "-2", "many", "1e3"])
def test_a_bad_thread_count_is_ignored_with_a_warning(monkeypatch, text):
    monkeypatch.setenv("NPSPARSE_NUM_THREADS", text)
    with pytest.warns(RuntimeWarning, match="NPSPARSE_NUM_THREADS"):
        assert initial_threads(1) == 1


def test_the_environment_is_read_at_import():
    code = "import npsparse; print(npsparse.get_num_threads())"
    environment = os.environ | {"NPSPARSE_NUM_THREADS": "5"}
    assert int(subprocess.check_output([sys.executable, "-c", code], env=environment)) == 5


def test_threadpoolctl_limits_and_restores():
    sp.set_num_threads(3)
    with threadpoolctl.threadpool_limits(1):
        assert sp.get_num_threads() == 1
    assert sp.get_num_threads() == 3


def test_idle_threads_sleep(rng):
    sp.set_num_threads(4)
    a = sp.csr_array(scipy.sparse.random_array((3000, 3000), density=0.004, random_state=rng))
    assert (a @ a).nnz > 0
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - before < 0.1


def test_memory_that_the_machine_lacks_is_refused_before_it_is_touched():
    available, _ = CPU.primitives["system_limits"]("/")
    part = available * 2 // 3
    held = []
    with pytest.raises(MemoryError, match=f"{part} bytes.*NPSPARSE_MEMORY_CHECK=0"):
        held.extend(CPU.empty(part, np.uint8) for _ in range(3))


def test_the_estimate_of_free_memory_can_be_switched_off():
    if Path("/proc/sys/vm/overcommit_memory").read_text().strip() == "2":
        pytest.skip("this system itself refuses memory that it cannot back")
    part = CPU.primitives["system_limits"]("/")[0] * 2 // 3
    code = "from npsparse._runtime.cpu import CPU\n"
    code += f"print(len([CPU.empty({part}, 'uint8') for _ in range(3)]))"
    environment = os.environ | {"NPSPARSE_MEMORY_CHECK": "0"}
    assert int(subprocess.check_output([sys.executable, "-c", code], env=environment)) == 3


def test_a_hopeless_product_names_its_size():
    column = sp.csr_array(np.ones((10**6, 1), np.float32))
    with pytest.raises(MemoryError, match=r"\d{14} bytes on cpu .* about 1000000000000 entries"):
        column @ column.T.tocsr()
    assert (column.T @ column).data[0] == 10**6


def test_ctrl_c_ends_a_long_product():
    # 4 * 10**12 terms, which fall on a result of 20,000 entries.
    indptr, indices = np.arange(20_001) * 100, np.zeros(2_000_000, np.int64)
    a = indptr, indices, np.ones(len(indices), np.float32)
    b = indptr[[0, -1]], indices, a[2]
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            products.spgemm(CPU, a, b, 1, False)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_ctrl_c_ends_the_sort_of_one_row_and_leaves_it_as_it_was():
    indices = np.arange(2**22) * 2_654_435_761 % 2**40
    A = sp.csr_array((indices, indices, [0, len(indices)]), copy=True, device="cpu")
    assert not A.has_sorted_indices
    time.sleep(0.1)  # the least time between two looks for a signal
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 1e-4)
            A.sort_indices()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert (A.indices == indices).all() and (A.data == indices).all()


@pytest.mark.parametrize("density", [0.003, 0.08], ids=["terms", "groups"])
def test_another_thread_edits_the_operands(rng, density):
    """Each call raises or gives a well-formed matrix, and none leaves its buffers."""
    matrix = scipy.sparse.random_array((700, 700), density=density, format="csr", random_state=rng)
    a = matrix.indptr, matrix.indices, matrix.data.astype(np.float32)
    *pattern, _ = products.spgemm_pattern(CPU, a[:2], a[:2], 700)
    x = np.ones((700, 8), np.float32)
    stop = threading.Event()

    def edit():
        edits = np.random.default_rng(1)
        while not stop.is_set():
            array = a[edits.integers(2)]
            at = edits.integers(len(array))
            good, array[at] = array[at], edits.choice([-1, 0, 699, 700, 2**31 - 1, at])
            time.sleep(0)
            array[at] = good

    editor = threading.Thread(target=edit)
    editor.start()
    try:
        for _ in range(40):
            try:
                indptr, indices, _ = products.spgemm(CPU, a, a, 700, False)
                assert (np.diff(indptr) >= 0).all() and indptr[-1] == len(indices)
                assert ((indices >= 0) & (indices < 700)).all()
                products.spgemm_values(CPU, a, a, pattern, 700)
                products.spmm(CPU, a, 700, x, 8)
                products.spmm_transposed(CPU, a, 700, x, 8)
            except (ValueError, RuntimeError) as error:
                assert "ind" in str(error)
    finally:
        stop.set()
        editor.join()


def test_an_unknown_instruction_set_is_refused():
    before = CPU.primitives["instruction_set"]()
    with pytest.raises(ValueError, match="instruction set"):
        CPU.primitives["use_instruction_set"]("mmx")
    assert CPU.primitives["instruction_set"]() == before
