"""Our matrices as arguments of SciPy, scikit-learn, NetworkX and PyAMG."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from conftest import need

import npsparse as sp

RUNNER = Path(__file__).parents[1] / "library_runner.py"

# Their compiled code takes only a real NumPy array.
REFUSAL_OF_ASCEND = r"numpy\.ndarray, (got|not) DeviceArray|incompatible function arguments"
# It makes a `_matrix` of three axes by hand.
MAY_REFUSE_MATRICES = "scipy expand_dims"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("cpu", ["csr_array:float", "csc_matrix:float", "coo_array:float", "csr_matrix:complex"]),
        ("sim:950", ["csr_matrix:float", "csc_array:complex"]),
    ],
)
def test_every_call_agrees_with_scipy_input_or_refuses_ascend(name, operands):
    need(name)
    run = subprocess.run(
        [sys.executable, "-X", "faulthandler", RUNNER, name, *operands],
        capture_output=True,
        text=True,
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    assert run.returncode == 0, run.stdout[-300:] + run.stderr
    outcomes = [json.loads(line) for line in run.stdout.splitlines()]
    faults = [
        f"{call} of {operand}: {verdict}\n{details}"
        for operand, call, verdict, details in outcomes
        if not (
            verdict in ("same", "not for SciPy either")
            or (verdict == "refused" and name != "cpu" and re.search(REFUSAL_OF_ASCEND, details))
            or (verdict == "refused" and "matrix" in operand and call == MAY_REFUSE_MATRICES)
        )
    ]
    assert not faults, "\n".join(faults)
    assert sum(row[0] == operands[0] and row[2] == "same" for row in outcomes) > 400


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_scipy_takes_ours_for_sparse(device, format):
    assert scipy.sparse.issparse(sp.eye_array(2, format=format))


def spoil_index(matrix):
    (matrix.col if matrix.format == "coo" else matrix.indices)[0] = 10**9


def spoil_length(matrix):
    matrix.data = matrix.data[:1]


@pytest.mark.parametrize("make", [sp.csr_array, sp.csc_matrix, sp.coo_array])
@pytest.mark.parametrize("spoil", [spoil_index, spoil_length])
def test_invalid_structure_is_our_error_before_it_is_their_crash(device, make, spoil):
    from scipy.sparse import csgraph, linalg
    from sklearn import linear_model, preprocessing

    theirs = scipy.sparse.csr_array(np.eye(3))
    for call in (
        lambda A: scipy.sparse.csr_array(A) @ np.ones(3),
        lambda A: scipy.sparse.coo_array(A).toarray(),
        lambda A: theirs @ A,
        lambda A: scipy.sparse.hstack([A, A]),
        lambda A: linalg.spsolve(A, np.ones(3)),
        csgraph.connected_components,
        csgraph.dijkstra,
        lambda A: preprocessing.StandardScaler(with_mean=False).fit(A),
        lambda A: linear_model.SGDRegressor().fit(A, np.ones(3)),
    ):
        matrix = make(np.ones((3, 3)))
        scipy.sparse.csr_array(matrix)
        spoil(matrix)
        with pytest.raises(ValueError, match=r"out of range|same size|same length"):
            call(matrix)


def test_an_invalid_matrix_can_still_be_mended(device):
    matrix = sp.csr_array(np.eye(2))
    matrix.indices[0] = 9
    matrix.indices[0] = 1
    assert scipy.sparse.csr_array(matrix).toarray().tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("make", [sp.csr_array, sp.csc_matrix, sp.coo_array])
def test_a_matrix_gives_the_same_arrays_to_each_reader(device, make):
    matrix = make(np.eye(2))
    for name in ("row", "col") if matrix.format == "coo" else ("indices", "indptr"):
        elsewhere = eval(f"matrix.{name}", {"__name__": "another_module", "matrix": matrix})
        assert getattr(matrix, name) is elsewhere


@pytest.mark.parametrize("name", ["cpu", "sim:910b"])
@pytest.mark.parametrize("make", [sp.csr_array, sp.csc_array, sp.csc_matrix])
def test_scipys_matching_does_not_take_csc_for_csr(name, make):
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    need(name)
    costs = make(np.array([[9, 1.5, 0], [0, 9, 0.5], [2.5, 0, 9]]), device=name)
    assert min_weight_full_bipartite_matching(costs)[1].tolist() == [1, 2, 0]
