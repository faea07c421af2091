"""Ten thousand mixed operations, failing ones among them, leave nothing behind."""

import ctypes
import gc
import itertools
import sys

import numpy as np
import pytest
from robustness.operations import ALL, BLOCK, DENSE, VECTOR, outcome

import npsparse as sp
from npsparse._runtime.cpu import CPU

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning"),
]

OPERATIONS = 10_000


class HeapCounts(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def heap_bytes():
    mallinfo2 = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if mallinfo2 is None:
        pytest.skip("this C library does not count its heap")
    mallinfo2.restype = HeapCounts
    counts = mallinfo2().counts
    return counts[4] + counts[7]  # in mappings of their own, and in the arenas


def refused_product(A):
    broken = A.copy()
    broken.indices[3] = -1
    with pytest.raises(ValueError):
        outcome(ALL["square"], broken)


def assert_flat(steps, exact_count):
    def measure_after(count):
        for step in itertools.islice(itertools.cycle(steps), count):
            step()
        sp.synchronize()
        gc.collect()
        # It keeps thousands of the names that were looked up.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return np.array([exact_count(), heap_bytes(), sys.getallocatedblocks()])

    before = measure_after(3 * len(steps))
    device_bytes, heap, objects = measure_after(OPERATIONS) - before
    assert device_bytes == 0
    # The caches of Python, NumPy and malloc move a little. A block lost by each call is far more.
    assert heap < 8 * OPERATIONS and objects < OPERATIONS / 20


def test_on_cpu():
    def on_a_copy(operation):
        return lambda: operation(sp, A.copy())

    with sp.use_device("cpu"):
        A, pooled = sp.csr_array(DENSE), sp.eye_array(20_000, format="csr")
        steps = [*map(on_a_copy, ALL.values()), lambda: refused_product(A)]
        steps += [lambda: pooled @ pooled, lambda: refused_product(pooled), pooled.tocsc]
        assert_flat(steps, lambda: CPU.primitives["pool_sizes"]()[0])


def test_on_a_simulator(model):
    A, x = sp.csr_array(DENSE, dtype=np.float32), sp.asarray(VECTOR, np.float32)
    block = BLOCK.astype(np.float32)
    quick = [A.copy, A.get, A.tocoo, lambda: -A, lambda: A @ x, lambda: x + x, lambda: A.T * 2]
    quick += [lambda: np.asarray(x.copy()), lambda: sp.asarray(block), lambda: x[1:].get()]
    slow = [lambda: A @ A, lambda: A + A.T, A.toarray, lambda: A[[2, 0]], lambda: A @ block]
    slow += [lambda: A.sum(axis=0), lambda: refused_product(A)]
    assert_flat(quick * 15 + slow, model.nps_sim_bytes_in_use)
