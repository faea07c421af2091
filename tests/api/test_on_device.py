"""The API runs in our kernels: not in SciPy's, not on the host, and not on needless arrays."""

import subprocess
import sys

import numpy as np
import pytest
from oracle import FORMATS, ours, sample

import npsparse as sp

N = 120
ROWS = np.arange(0, N, 3)


def assigned(a):
    a = a.copy()
    a[ROWS, ROWS[::-1]] = 2
    a[:5, :5] = a[5:10, 5:10]
    a.setdiag(1)
    return a


OPERATIONS = {
    "arithmetic": lambda a: (a + a.T, a - 2 * a, a * a, a / 3, -a, a**2, abs(a), a.sqrt()),
    "with dense": lambda a: (a + a.toarray(), a * a.sum(0), a.sum(1) @ a, a @ a.toarray()),
    "products": lambda a: (a @ a, a @ a.T, a.spr(2.0, a[3])),
    "comparisons": lambda a: (a != a.T, a < a.T, a > 1, a >= a.T, a.maximum(a.T), a.minimum(0)),
    "sums": lambda a: [(a.sum(k), a.mean(k), a.count_nonzero(k)) for k in (None, 0, 1)],
    "extrema": lambda a: [(a.max(k), a.nanmin(k), a.argmax(k)) for k in (None, 0, 1)],
    "indexing": lambda a: (a[3, 4], a[3], a[:, 4], a[::-2, 5:], a[ROWS], a[:, ROWS], a[ROWS, ROWS]),
    "masks": lambda a: (a[a.sum(1) > 0], a[a > 1], a.nonzero(), a.diagonal(1), a.trace()),
    "assignment": assigned,
    "stacking": lambda a: (sp.vstack([a, a.T]), sp.hstack([a, a]), sp.block_diag([a, a])),
    "constructors": lambda a: (sp.kron(a[:9], a[:2, :3], format="csr"), sp.tril(a), sp.find(a)),
    "conversions": lambda a: (a.tocsr(), a.tocsc(), a.tocoo(), type(a)(a.toarray()), a.astype(int)),
    "reshaping": lambda a: (a.reshape(-1), a.reshape(3, -1, order="F"), a.sorted_indices()),
}

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_only_scalars_reach_the_host(simulator, rng, operation, format, dtype):
    a = ours(sample(rng, (N, N), f"{format}_array", dtype, fill=0.1))
    with sp.strict(), sp.profile() as record:
        OPERATIONS[operation](a)
    assert record.kernels
    # No more than a wait's few words each time, where one index array alone has 5,760 bytes.
    assert record.bytes_to_host <= min(64 * record.syncs, 4096)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("format", FORMATS)
def test_scipys_compiled_routines_are_never_entered(device, rng, operation, format):
    host = sample(rng, (N, N), f"{format}_array", fill=0.02)
    entered = []

    def watch(frame, event, function):
        if event == "c_call" and "sparsetools" in (getattr(function, "__module__", "") or ""):
            entered.append(function.__name__)

    sys.setprofile(watch)
    try:
        host @ np.ones(N)
        assert entered, "the watch does not see SciPy's routines"
        entered.clear()
        a = ours(host)
        OPERATIONS[operation](a)
        a.get()
    finally:
        sys.setprofile(None)
    assert not entered


WIDE = """
import resource, sys
import numpy as np
import npsparse as sp

sp.set_device(sys.argv[1])
n = 10**9
for cls in (sp.csr_array, sp.coo_array):
    a = cls(([1.0, 2.0, 3.0, 4.0], ([0, 0, 1, 1], [7, n - 1, 7, n // 2])), shape=(2, n))
    assert (a + a).sum() == 20
    assert a[:, n - 2 :].toarray().get().tolist() == [[0, 2], [0, 0]]
    assert a[:, [n - 1, 7]].toarray().get().tolist() == [[2, 1], [0, 3]]
    assert a[:, ::-2].nnz == 3
    assert a.sum(axis=1).get().tolist() == [3, 7]
    assert (a @ a.T).toarray().get().tolist() == [[5, 3], [3, 25]]
    assert (sp.csr_array([[10.0, 1.0]]) @ a).data.get().tolist() == [13, 4, 20]
    assert a.multiply(a).sum() == 30
    assert a.multiply(a[[0]]).sum() == 8
    assert a.max(axis=0).data.get().tolist() == [3, 4, 2]
    assert a.argmax() == n + n // 2
    a[:, 8:] = a[::-1, 8:]
    assert a.sum(axis=1).get().tolist() == [5, 5]
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
"""


def test_a_billion_columns_need_no_work_array(device):
    run = subprocess.run([sys.executable, "-c", WIDE, device], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) < 1000, "megabytes at the peak; one byte a column would be 1,000"
