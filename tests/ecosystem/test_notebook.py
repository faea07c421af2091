import re
from xml.etree import ElementTree

import numpy as np
import pytest

import npsparse as sp


def shaded_cells(matrix):
    picture = ElementTree.fromstring(re.search("<svg.*</svg>", matrix._repr_html_())[0])
    drawn = "".join(path.get("d") for path in picture)
    return {(int(y), int(x)) for x, y in re.findall(r"M(\d+) (\d+)", drawn)}


@pytest.mark.parametrize("make", [sp.csr_matrix, sp.csc_array, sp.coo_array, sp.lil_matrix])
def test_a_small_pattern_is_drawn_exactly(device, rng, make):
    dense = rng.random((7, 11)) < 0.3
    matrix = make(dense)
    assert shaded_cells(matrix) == set(map(tuple, np.argwhere(dense).tolist()))
    assert all(fact in matrix._repr_html_() for fact in (make.__name__, device, "7 &times; 11"))


def test_unusual_shapes(device):
    assert shaded_cells(sp.csr_array((0, 5))) == shaded_cells(sp.coo_array((3, 3))) == set()
    assert shaded_cells(sp.csr_array([0, 1])) == shaded_cells(sp.coo_array([0, 1])) == {(0, 1)}
    assert shaded_cells(sp.coo_array(np.eye(2)[:, None])) == {(0, 0), (0, 1)}
    huge = sp.coo_array(([1.0], ([2**62], [0])), shape=(2**62 + 1, 2**62))
    assert shaded_cells(huge) == {(47, 0)}


def test_a_large_matrix_is_sampled_on_its_device(device):
    n = 48 * 1024
    indices = np.stack([np.zeros(n, int), np.arange(n)], 1).ravel()
    matrix = sp.csr_array((np.ones(2 * n), indices, np.arange(n + 1) * 2))
    with sp.profile() as record:
        cells = shaded_cells(matrix)
    assert cells == {(row, column) for row in range(48) for column in (0, row)}
    assert record.bytes_to_host < 20_000


def test_an_invalid_index_raises(device):
    matrix = sp.csr_array(np.eye(2))
    matrix.indices[0] = 2**30
    with pytest.raises(ValueError, match="out of range"):
        matrix._repr_html_()
