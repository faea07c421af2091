"""The operations and inputs of modelled.py."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from operator import add, getitem, matmul, methodcaller
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from fused_cases import WITH_A_MATRIX, WITH_LINES

import npsparse as sp
from npsparse._cli.bench import inputs
from npsparse._runtime.profile import Profile
from npsparse.linalg._triangular import Triangle

INPUTS = ("uniform", "mesh", "power-law", "hub")
DTYPES = ("float32", "float64")
#: Rows, entries a row, and the slice that is simulated unless another is asked for.
REFERENCE_CASES = {"P-01": (19_717, 4, 1), "P-02": (169_343, 7, 4), "P-03": (1_048_576, 8, 32)}
MODELLED_CG_STEP = 2
TIMED_CG_STEPS = 10


def hub(entries: int, rows: int, columns: int) -> Any:
    """Return a uniform matrix, but for a middle row that holds half the entries."""
    rng = np.random.default_rng(0)
    half = entries // 2
    row = np.concatenate([rng.integers(rows, size=half), np.full(half, rows // 2)])
    column = np.concatenate([rng.integers(columns, size=half), rng.permutation(columns)[:half]])
    return scipy.sparse.csr_matrix((1 + rng.random(2 * half), (row, column)), (rows, columns))


def band(n: int, per_row: int) -> Any:
    offsets = np.arange(per_row) - per_row // 2
    return scipy.sparse.diags(np.linspace(1, 2, per_row), offsets, (n, n), "csr")


@cache
def matrix(kind: str, entries: int, part: int, dense: bool = False) -> Any:
    """Return one `part`-th of the rows, with all the columns. A `dense` one is a tenth full."""
    if kind == "hub":
        rows = 16 if dense else max(entries // 20 // part, 2)
        return hub(entries // part, rows, entries * 6 // 10 // (part if dense else 1))
    if part > 1:
        whole = matrix(kind, entries, 1, dense)
        return whole[: max(whole.shape[0] // part, 1)]
    per_row = math.isqrt(entries // 10) if dense else 10
    if kind == "mesh" and not dense:
        return inputs.stencil(round((entries / 27) ** (1 / 3)))
    make = {"uniform": inputs.uniform, "mesh": band, "power-law": inputs.power_law}[kind]
    return make(entries // per_row, per_row)


def random(dtype: Any, *shape: int) -> np.ndarray:
    return np.random.default_rng(1).random(shape, np.float32).astype(dtype, copy=False)


def shuffled(a: Any) -> Any:
    order = np.random.default_rng(1).permutation(a.nnz)
    coo = a.tocoo()
    return scipy.sparse.coo_matrix((coo.data[order], (coo.row[order], coo.col[order])), a.shape)


def unsorted(a: Any) -> Any:
    order = np.argsort(a.tocoo().row + np.random.default_rng(1).random(a.nnz))
    return scipy.sparse.csr_matrix((a.data[order], a.indices[order], a.indptr), a.shape)


def shifted(a: Any) -> Any:
    arrays = a.data.copy(), (a.indices + 1) % a.shape[1], a.indptr
    return scipy.sparse.csr_matrix(arrays, a.shape).sorted_indices()


def lines(a: Any) -> np.ndarray:
    """Return 64 dense columns, or 16 where that many would take more than 128 MB in float32."""
    return random(a.dtype, a.shape[1], 64 if a.shape[1] <= 500_000 else 16)


def every_row(a: Any) -> np.ndarray:
    return np.random.default_rng(1).permutation(a.shape[0]).astype(np.int32)


#: For each operation on a csr matrix: what to call, and its operands given that matrix.
ON_A_MATRIX: dict[str, tuple[Callable[..., Any], Callable[[Any], list[Any]]]] = {
    "spmv": (matmul, lambda a: [a, random(a.dtype, a.shape[1])]),
    "spmv-T": (lambda a, x: a.T @ x, lambda a: [a, random(a.dtype, a.shape[0])]),
    "spmm": (matmul, lambda a: [a, lines(a)]),
    "sort": (methodcaller("sort_indices"), lambda a: [unsorted(a)]),
    "toarray": (methodcaller("toarray"), lambda a: [a]),
    "tocsc": (methodcaller("tocsc"), lambda a: [a]),
    "coo-tocsr": (methodcaller("tocsr"), lambda a: [shuffled(a)]),
    "add": (add, lambda a: [a, shifted(a)]),
    "select-rows": (getitem, lambda a: [a, every_row(a)]),
    "row-sums": (methodcaller("sum", axis=1), lambda a: [a]),
    "column-sums": (methodcaller("sum", axis=0), lambda a: [a]),
}
FUSED = WITH_LINES | WITH_A_MATRIX
OPERATIONS = (*REFERENCE_CASES, "spgemm", *ON_A_MATRIX, "cg", "triangular", "spr", "linear", *FUSED)


def profiled(run: Callable[..., Any], *operands: Any) -> Profile:
    with sp.profile() as record:
        run(*operands)
    return record


def profile_cg_step(a: Any, b: Any) -> Profile:
    """Return one step of a long run, without what the solver does once."""
    records: list[Profile | None] = []

    def after_a_step(_: Any) -> None:
        if len(records) == MODELLED_CG_STEP - 1:
            raise StopIteration
        is_next = len(records) == MODELLED_CG_STEP - 2
        records.append(stack.enter_context(sp.profile()) if is_next else None)

    # The outer profile has the model follow L2 through the earlier steps.
    with sp.profile(), ExitStack() as stack, suppress(StopIteration):
        sp.linalg.cg(a, b, rtol=0, maxiter=1000, callback=after_a_step)
    assert records[-1] is not None
    return records[-1]


def scipy_cg(a: Any, b: np.ndarray) -> Any:
    return scipy.sparse.linalg.cg(a, b, rtol=0, maxiter=TIMED_CG_STEPS)[0]


class Case(NamedTuple):
    operation: str
    input: str
    dtype: str
    #: Given `part`, the operands of about one part-th of the work, on the host.
    operands: Callable[[int], list[Any]]
    profile: Callable[..., Profile]
    on_host: Callable[..., Any]
    #: How much more work the whole is than that part; None if it cannot be sliced.
    scale: Callable[[int], float] | None = None
    usual_part: int = 1


def reference_case(name: str, dtype: str) -> Case:
    n, per_row, part = REFERENCE_CASES[name]

    def operands(part: int) -> list[Any]:
        return [a.astype(dtype) for a in inputs.circulants(n // part, per_row)]

    model = partial(profiled, matmul)
    return Case(name, "", dtype, operands, model, matmul, lambda k: n / (n // k), part)


def matrix_case(operation: str, kind: str, dtype: str, entries: int) -> Case:
    run, operands = ON_A_MATRIX[operation]

    def make(part: int) -> Any:
        return matrix(kind, entries, part, operation == "toarray")

    return Case(
        operation,
        kind,
        dtype,
        lambda part: operands(make(part).astype(dtype)),
        partial(profiled, run),
        run,
        lambda part: make(1).nnz / make(part).nnz,
    )


@cache
def right_factor(kind: str, entries: int) -> Any:
    """Return the matrix itself or, for the hub, which is not square, two random entries a row."""
    whole = matrix(kind, entries, 1, False)
    return inputs.uniform(whole.shape[1], 2) if kind == "hub" else whole


def factors(kind: str, dtype: str, entries: int, part: int) -> list[Any]:
    return [
        m.astype(dtype) for m in (matrix(kind, entries, part, False), right_factor(kind, entries))
    ]


def more_terms(kind: str, entries: int, part: int) -> float:
    """Return how many times the terms of that part the whole product has."""
    whole, some = (matrix(kind, entries, k, False) for k in (1, part))
    right = right_factor(kind, entries)
    return inputs.count_terms(whole, right) / inputs.count_terms(some, right)


def spgemm_case(kind: str, dtype: str, entries: int) -> Case:
    return Case(
        "spgemm",
        kind,
        dtype,
        partial(factors, kind, dtype, entries),
        partial(profiled, matmul),
        matmul,
        partial(more_terms, kind, entries),
        16,
    )


def fused_case(operation: str, kind: str, entries: int) -> Case:
    """A sparse product has an eighth of the entries, since SciPy must form all of it."""
    ours, on_host, chosen = FUSED[operation]
    is_product = operation in WITH_A_MATRIX
    size = entries // 8 if is_product else entries

    def operands(part: int) -> list[Any]:
        if is_product:
            return chosen(*factors(kind, "float32", size, part))
        a = matrix(kind, size, part, False).astype("float32")
        return chosen(a, lines(a))

    def scale(part: int) -> float:
        if is_product:
            return more_terms(kind, size, part)
        return matrix(kind, size, 1, False).nnz / matrix(kind, size, part, False).nnz

    return Case(operation, kind, "float32", operands, partial(profiled, ours), on_host, scale)


def cg_case(kind: str, dtype: str, entries: int) -> Case:
    def operands(_: int) -> list[Any]:
        a = matrix(kind, entries, 1, False).astype(dtype)
        return [a, random(dtype, a.shape[0])]

    return Case("cg", kind, dtype, operands, profile_cg_step, scipy_cg)


def profile_substitution(a: Any, b: Any) -> Profile:
    """Return one solve with a preconditioner's factor, without the scheduling that is done once."""
    return profiled(Triangle(a, a.dtype, lower=True, unit_diagonal=False).solve, b)


def triangular_case(kind: str, dtype: str, entries: int) -> Case:
    def operands(_: int) -> list[Any]:
        below = scipy.sparse.tril(matrix(kind, entries, 1, False), -1, "csr")
        a = below + scipy.sparse.diags(1 + abs(below).sum(axis=1).A1)
        return [a.astype(dtype), random(dtype, a.shape[0])]

    on_host = scipy.sparse.linalg.spsolve_triangular
    return Case("triangular", kind, dtype, operands, profile_substitution, on_host)


def spr_case(dtype: str, entries: int) -> Case:
    n = math.isqrt(2 * entries)
    blas = scipy.linalg.get_blas_funcs("spr", dtype=dtype)
    return Case(
        "spr",
        "",
        dtype,
        lambda _: [random(dtype, n), random(dtype, n * (n + 1) // 2)],
        partial(profiled, partial(sp.blas.spr, n, 2.0, overwrite_ap=True)),
        lambda x, ap: blas(n, 2.0, x, ap, overwrite_ap=True),
    )


def linear_case(entries: int) -> Case:
    """The host has no fast float16 product, so its time is that of float32."""
    return Case(
        "linear",
        "",
        "float16",
        lambda _: [random("float16", rows, 512) for rows in (max(entries // 512, 1), 512)],
        partial(profiled, sp.blas.linear),
        lambda x, weight: x @ weight.T,
    )


def cases(operation: str, kinds: list[str], dtype: str, entries: int) -> Iterator[Case]:
    if operation in REFERENCE_CASES:
        yield reference_case(operation, dtype)
    elif operation == "spgemm":
        yield from (spgemm_case(kind, dtype, entries) for kind in kinds)
    elif operation in ON_A_MATRIX:
        yield from (matrix_case(operation, kind, dtype, entries) for kind in kinds)
    elif operation == "cg":
        yield from (cg_case(kind, dtype, entries) for kind in kinds if kind != "hub")
    elif operation == "triangular":
        yield from (triangular_case(kind, dtype, entries) for kind in kinds if kind != "hub")
    elif operation == "spr":
        yield spr_case(dtype, entries)
    elif dtype == "float32" and operation in FUSED:
        yield from (fused_case(operation, kind, entries) for kind in kinds)
    elif dtype == "float32":
        yield linear_case(entries)
