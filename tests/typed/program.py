"""A user's program. mypy checks each `assert_type`, and test_program.py that it is the truth."""

from typing import Any

import numpy as np
import scipy.sparse
from typing_extensions import assert_type

import npsparse as sp
from npsparse._runtime.device import Dense


def arrays(dense: np.ndarray[Any, np.dtype[np.float64]]) -> None:
    A = assert_type(sp.csr_array(dense), sp.csr_array)
    C, L = sp.coo_array(dense), sp.lil_array(dense)
    assert_type(A @ A, sp.csr_array)
    assert_type(A.T @ C, sp.csc_array)
    assert_type(C @ L, sp.csr_array)
    assert_type(L @ A, sp.csr_array)
    assert_type(A @ dense, Dense)
    assert_type(L @ np.ones(3), Dense)
    assert_type(A @ (A @ np.ones(3)), Dense)
    assert_type(A + C, sp.csr_array)
    assert_type(C - A, sp.csr_array)
    assert_type(A - dense, Dense)
    assert_type(2 * C, sp.coo_array)
    assert_type(A * dense, sp.coo_array)
    assert_type(A / 2, sp.csr_array)
    assert_type(A > 0.5, sp.csr_array)
    assert_type(C.maximum(2), sp.csr_array | sp.coo_array)
    assert_type(C > 2, sp.csr_array)
    assert_type(A**2, sp.csr_array)
    assert_type(-A.sqrt().astype(np.float32), sp.csr_array)
    assert_type(A.tocsc(), sp.csc_array)
    assert_type(A.tolil().T, sp.lil_array)
    assert_type(L.tocoo(), sp.coo_array)
    assert_type(A.asformat("dia"), sp.dia_array)
    assert_type(A.toarray(), Dense)
    assert_type(A.indices, Dense)
    assert_type(A.get(), scipy.sparse.csr_array)
    assert_type(A.todok().get(), scipy.sparse.dok_array)


def matrices(dense: np.ndarray[Any, np.dtype[np.float64]]) -> None:
    M = assert_type(sp.csr_matrix(dense), sp.csr_matrix)
    assert_type(M @ M, sp.csr_matrix)
    assert_type(M * M.T, sp.csr_matrix)
    assert_type(M * dense, Dense)
    assert_type(M.T, sp.csc_matrix)
    assert_type(M.tocoo().getcol(0), sp.csr_matrix)
    assert_type(M.tocsc(), sp.csc_matrix)
    assert_type(M.tobsr() @ M, sp.bsr_matrix)
    assert_type(M.tocoo().get(), scipy.sparse.coo_matrix)


def construction(dense: np.ndarray[Any, np.dtype[np.float64]]) -> None:
    A, M = sp.csr_array(dense), sp.csr_matrix(dense)
    assert_type(sp.eye_array(3), sp.dia_array)
    assert_type(sp.eye(3, format="csr"), sp.csr_matrix)
    assert_type(sp.diags_array([1.0, 2.0], format="csc"), sp.csc_array)
    assert_type(sp.diags([[1.0, 2.0], [3.0]], [0, 1]), sp.dia_matrix)
    assert_type(sp.random_array((3, 3), rng=0), sp.coo_array)
    assert_type(sp.random(3, 3, format="csr", rng=0), sp.csr_matrix)
    assert_type(sp.tril(A), sp.coo_array)
    assert_type(sp.triu(M, format="csr"), sp.csr_matrix)
    assert_type(sp.kron(A, A, format="csc"), sp.csc_array)
    assert_type(sp.kronsum(M, M), sp.csr_matrix)
    assert_type(sp.hstack([A, A.T], format="csr"), sp.csr_array)
    assert_type(sp.vstack([M, M]).tocsc(), sp.csc_matrix)
    assert_type(sp.bmat([[M, None], [None, M]], format="coo"), sp.coo_matrix)
    assert_type(sp.block_array([[M, dense]], format="csr"), sp.csr_array)
    assert_type(sp.block_diag([A, A]), sp.coo_array)
    assert_type(sp.matrix_transpose(M), sp.csc_matrix)
