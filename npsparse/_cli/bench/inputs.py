"""The operands that are timed. Generated ones are seeded, so every run sees the same."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import scipy.sparse
from scipy.sparse import csr_matrix, spmatrix

from npsparse._runtime.devices import asnumpy, use_device
from npsparse.io import mmread

Operands: TypeAlias = tuple[csr_matrix, csr_matrix]
#: Makers by name, so that only one input is in memory at a time.
Inputs: TypeAlias = dict[str, Callable[[], Operands]]


def _with_values(pattern: spmatrix) -> csr_matrix:
    """Return canonical csr with values in [1, 2), which never cancel."""
    matrix = csr_matrix(pattern)
    matrix.sum_duplicates()
    matrix.data = 1 + np.random.default_rng(0).random(matrix.nnz)
    return matrix


def _from_edges(rows: np.ndarray, columns: np.ndarray, n: int) -> csr_matrix:
    return _with_values(scipy.sparse.coo_matrix((np.ones(len(rows)), (rows, columns)), (n, n)))


def circulants(n: int, d: int) -> Operands:
    """Return float32 ones, d a row, whose product has d * d entries a row."""
    rows = np.repeat(np.arange(n), d)
    a, b = (_from_edges(rows, (rows + np.tile(np.arange(d), n) * step) % n, n) for step in (1, d))
    return a.sign().astype(np.float32), b.sign().astype(np.float32)


def uniform(n: int, per_row: int) -> csr_matrix:
    rows, columns = np.random.default_rng(0).integers(n, size=(2, n * per_row))
    return _from_edges(rows, columns, n)


def power_law(n: int, per_row: int) -> csr_matrix:
    """Return a Chung-Lu graph whose degrees have exponent 2.5, with its vertices shuffled."""
    rng = np.random.default_rng(0)
    weights = rng.permutation(np.arange(10, n + 10) ** (-2 / 3))
    ends = rng.choice(n, size=(2, n * per_row // 2), p=weights / weights.sum())
    return _from_edges(ends.ravel(), ends[::-1].ravel(), n)


def stencil(side: int) -> csr_matrix:
    """Return the 27-point stencil on a cube."""
    line = scipy.sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(side, side))
    return _with_values(scipy.sparse.kron(scipy.sparse.kron(line, line, "csr"), line, "csr"))


def squared(matrix: csr_matrix) -> Operands:
    """Return the operands of A @ A, or of A @ A.T if A is rectangular."""
    return matrix, matrix if matrix.shape[0] == matrix.shape[1] else matrix.T.tocsr()


def generated(scale: float = 1) -> Inputs:
    """Return one input of each common kind, with about `scale` times the usual rows."""
    rows = math.ceil(100_000 * scale)
    return {
        "uniform": lambda: squared(uniform(2 * rows, 8)),
        "power law": lambda: squared(power_law(rows, 6)),
        "27-point stencil": lambda: squared(stencil(round(rows ** (1 / 3)))),
    }


REFERENCE_CASES: Inputs = {
    "P-01": partial(circulants, 19_717, 4),
    "P-02": partial(circulants, 169_343, 7),
    "P-03": partial(circulants, 1_048_576, 8),
}


def _read(path: Path) -> Operands:
    try:
        with use_device("cpu"):
            return squared(csr_matrix(asnumpy(mmread(path))))
    except ValueError as error:
        raise ValueError(f"{path} is not a valid Matrix Market file: {error}") from error


def from_files(paths: list[Path]) -> Inputs:
    """Return inputs for Matrix Market files; a folder stands for those in it."""
    files: list[Path] = []
    for path in paths:
        found = sorted(path.glob("*.mtx*")) if path.is_dir() else [path]
        if not found or not found[0].exists():
            raise FileNotFoundError(f"no Matrix Market file at {path}")
        files += found
    names = [file.name.partition(".mtx")[0] for file in files]
    return {
        name if names.count(name) == 1 else str(file): partial(_read, file)
        for name, file in zip(names, files, strict=True)
    }


def count_terms(a: csr_matrix, b: csr_matrix) -> int:
    return int(np.diff(b.indptr)[a.indices].sum(dtype=np.int64))
