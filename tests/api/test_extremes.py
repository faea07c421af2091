"""Sums that overflow, positions beyond 64 bits, and a few entries in a huge shape."""

import numpy as np
import pytest
import scipy.sparse
from processes import run_script

import npsparse as sp

HUGE = 2**34


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("value", [np.float32(2e38), -1e308, np.complex64(2e38 - 2e38j)])
def test_a_mean_whose_sum_overflows(device, format, axis, value):
    mean = sp.csr_array(np.full((4, 4), value)).asformat(format).mean(axis)
    np.testing.assert_allclose(sp.asnumpy(mean), value, 1e-6)


@pytest.mark.parametrize(
    ("values", "largest", "smallest"),
    [([1, 2, 5], 2**67 + 7, 2), ([-1, -2, -5], 2, 2**67 + 7), ([3, 0, 3], 0, 1)],
)
def test_the_position_of_an_extreme_beyond_64_bits(device, values, largest, smallest):
    A = sp.coo_array((values, ([0, 0, 2**33], [0, 1, 7])), (HUGE, HUGE))
    assert (A.argmax(), A.argmin()) == (largest, smallest)


def test_the_position_of_an_extreme_in_long_rows_and_columns(device):
    A = sp.csr_array(([5.0], [2**61], [0, 0, 0, 0, 1]), (4, 2**62))
    assert (A.argmax(), A.T.argmax()) == (3 * 2**62 + 2**61, 2**63 + 3)


def test_index_arrays_into_more_than_64_bits_of_positions(device):
    A = sp.coo_array(([1, 5], ([0, 2**33], [5, 2**32])), (HUGE, HUGE))
    A[[7], [HUGE - 1]] = 3
    assert A[[2**33, 0, 7, 0], [2**32, 4, HUGE - 1, 5]].toarray().tolist() == [5, 0, 3, 1]


@pytest.mark.parametrize("seed", [lambda: {"random_state": 1}, lambda: np.random.seed(1) or {}])
def test_a_legacy_seed_gives_scipys_values_and_repeats_beyond_them(seed):
    ours, theirs = (library.random(2100, 2100, 1e-5, **seed()) for library in (sp, scipy.sparse))
    assert (ours.get() != theirs).nnz == 0
    first, second = (sp.random(2**26, 2**26, 2**-46, **seed()).get() for _ in range(2))
    assert len(set(zip(first.row, first.col, strict=True))) == 64
    assert (first.row == second.row).all() and (first.data == second.data).all()


@pytest.mark.slow
def test_unseeded_random_takes_memory_by_its_entries(tmp_path):
    script = """
    import tracemalloc

    tracemalloc.start()
    print(sp.random(2**13, 2**13, 2**-20).nnz, tracemalloc.get_traced_memory()[1] < 2**24)
    """
    assert run_script(script, "cpu", tmp_path) == "64 True\n"
