"""Routines whose iteration SciPy runs on the host, while our kernels form the products.

Some also have an iteration of ours, which keeps its vectors on the device.
"""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from scipy.sparse import issparse, linalg

from npsparse._builders.via_scipy import Routine, from_scipy, run_on_host, standing_for, to_scipy
from npsparse._runtime.arrays import is_dense
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import device_of
from npsparse._runtime.dtypes import FLOAT64, INT64, accumulator
from npsparse._runtime.profile import HostFallbackError
from npsparse._runtime.versions import bound_arguments, scipy_routine, signature_of
from npsparse._sparse.formats import on_device
from npsparse.linalg._blas_threads import fewer_blas_threads
from npsparse.linalg._eigsh import eigsh as our_eigsh
from npsparse.linalg._exponential import expm_multiply as our_expm_multiply
from npsparse.linalg._lobpcg import lobpcg as our_lobpcg
from npsparse.linalg._lsmr import lsmr as our_lsmr
from npsparse.linalg._minres import minres as our_minres
from npsparse.linalg._operators import (
    LinearOperator,
    SciPyOperator,
    as_operator,
    for_solver,
    operands_device,
)
from npsparse.linalg._svds import svds as our_svds
from npsparse.linalg._vectors import ComplexValuesError

Arguments = dict[str, Any]

# With fewer entries, in all or in a row, the products gain less than BLAS loses.
_MANY_ENTRIES, _LONG_ROW = 100_000, 10
# These iterate with SciPy's BLAS alone.
_ON_ARPACK = linalg.eigs, linalg.eigsh, linalg.svds
_OPERATOR_PARAMETERS = frozenset(("A", "B", "M", "M1", "M2", "Minv", "OPinv"))
_OURS_EVERYWHERE: dict[Routine, Routine] = {
    linalg.minres: our_minres,
    linalg.lsmr: our_lsmr,
    linalg.expm_multiply: our_expm_multiply,
}
_OURS_ON_ASCEND: dict[Routine, Routine] = _OURS_EVERYWHERE | {
    linalg.eigsh: our_eigsh,
    linalg.svds: our_svds,
    linalg.lobpcg: our_lobpcg,
}


def _own_iteration(routine: Routine, given: Arguments, device: Device) -> Routine | None:
    """Ours lack long double, complex shifts, and keywords that only some releases of SciPy take."""
    ours = (_OURS_EVERYWHERE if device.is_host else _OURS_ON_ASCEND).get(routine)
    if ours is None or not given.keys() <= signature_of(ours).parameters.keys():
        return None
    if np.iscomplexobj(given.get("shift", 0)):
        return None
    dtypes = (getattr(value, "dtype", None) for value in given.values())
    return None if any(getattr(dtype, "char", None) in ("g", "G") for dtype in dtypes) else ours


def _reasons_to_restart(given: Arguments) -> tuple[type[Exception], ...]:
    """SciPy's vectors may turn complex, and under `strict()` only they suit a NumPy-only matvec."""
    has_operator = any(callable(given.get(name)) for name in _OPERATOR_PARAMETERS)
    return (ComplexValuesError, HostFallbackError) if has_operator else (ComplexValuesError,)


def _with_host_result(product: Routine) -> Routine:
    def multiply(x: Array, *options: object) -> object:
        y = product(x, *options)
        device = device_of(y)
        return y if device is None else y.get() if issparse(y) else device.to_host(y)

    return multiply


def _for_scipy(value: Any, device: Device) -> object:
    """Return a matrix or one of our operators as an operator from NumPy arrays to NumPy arrays."""
    if not (issparse(value) or is_dense(value) or isinstance(value, LinearOperator)):
        is_function = callable(value) and not isinstance(value, SciPyOperator)
        return _with_host_result(value) if is_function else value
    ours = for_solver(as_operator(value, device))
    names = "matvec", "rmatvec", "matmat", "rmatmat"
    products = {name: _with_host_result(getattr(ours, name)) for name in names}
    # SciPy's tfqmr calls `astype`, which no operator has, on one that says it is int64.
    dtype = FLOAT64 if ours.dtype == INT64 else accumulator(np.dtype(ours.dtype))
    theirs = SciPyOperator(ours.shape, dtype=dtype, **products)
    for name in ("psolve", "rpsolve"):
        if hasattr(value, name):
            setattr(theirs, name, _with_host_result(getattr(value, name)))
    return theirs


def _iterate(routine: Routine, given: Arguments, device: Device) -> object:
    if ours := _own_iteration(routine, given, device):
        with suppress(*_reasons_to_restart(given)):
            return ours(device, **given)
    in_scipy = _exponentiate_in_scipy if routine is linalg.expm_multiply else _iterate_in_scipy
    return in_scipy(routine, given, device)


def _iterate_in_scipy(routine: Routine, given: Arguments, device: Device) -> object:
    arguments = {
        name: _for_scipy(value, device) if name in _OPERATOR_PARAMETERS else to_scipy(value)
        for name, value in given.items()
    }
    if callback := given.get("callback"):
        arguments["callback"] = lambda x: callback(from_scipy(x, device))
    A = given["A"]
    products_dominate = issparse(A) and A.nnz >= max(_MANY_ENTRIES, _LONG_ROW * min(A.shape))
    limits_blas = device.is_host and products_dominate and routine not in _ON_ARPACK
    with fewer_blas_threads() if limits_blas else nullcontext():
        return routine(**arguments)


def _find_eigenpairs(routine: Routine, given: Arguments, device: Device) -> object:
    """Hand SciPy the matrices themselves where it factorises them or solves a dense problem."""
    if given.get("sigma") is not None:
        factorises = given.get("OPinv") is None
    else:
        factorises = given.get("M") is not None and given.get("Minv") is None
    wants_all = given.get("k", 6) >= given["A"].shape[0] - 1
    if not (factorises or wants_all):
        return _iterate(routine, given, device)
    operators = {
        name: _for_scipy(value, device)
        for name, value in given.items()
        if isinstance(value, LinearOperator)
    }
    return run_on_host(device, routine, **(given | operators))


def _exponentiate_in_scipy(routine: Routine, given: Arguments, device: Device) -> object:
    """Spare SciPy the estimate that it makes of an operator's trace."""
    A, B = given["A"], to_scipy(given["B"])
    if issparse(A):
        A = on_device(A, device).tocsr()
        A = A._cast_(accumulator(A.dtype))
    if (issparse(A) or is_dense(A)) and A.ndim == 2 and given.get("traceA") is None:
        given = given | {"traceA": (A if issparse(A) else device.asarray(A)).trace()}
    return routine(**(given | {"A": _for_scipy(A, device), "B": B}))


def _driven(
    routine: Routine, summary: str, run: Callable[[Routine, Arguments, Device], object] = _iterate
) -> Routine:
    def wrapper(*arguments: object, **keywords: object) -> object:
        given = bound_arguments(routine, arguments, keywords)
        device = operands_device(*given.values())
        return from_scipy(run(routine, given, device), device)

    where = "SciPy runs the iteration on the host, and the products run on the matrix's device."
    if routine in _OURS_EVERYWHERE:
        where = "It runs on the matrix's device."
    elif routine in _OURS_ON_ASCEND:
        where = "On Ascend it runs on the device. On cpu SciPy iterates, and our kernels multiply."
    return standing_for(routine, wrapper, summary, where)


bicg = _driven(linalg.bicg, "Solve A x = b by biconjugate gradients; return (x, info).")
cgs = _driven(linalg.cgs, "Solve A x = b by squared conjugate gradients; return (x, info).")
gcrotmk = _driven(linalg.gcrotmk, "Solve A x = b by flexible GCROT(m, k); return (x, info).")
lgmres = _driven(linalg.lgmres, "Solve A x = b by GMRES with augmented restarts; return (x, info).")
minres = _driven(linalg.minres, "Solve A x = b for a symmetric A of any signs; return (x, info).")
qmr = _driven(linalg.qmr, "Solve A x = b by quasi-minimal residuals; return (x, info).")
tfqmr = _driven(linalg.tfqmr, "Solve A x = b by QMR without A's transpose; return (x, info).")
lsmr = _driven(linalg.lsmr, "Solve least squares by LSMR; return x and seven figures of it.")
eigs = _driven(linalg.eigs, "Return k eigenpairs of a square matrix, by ARPACK.", _find_eigenpairs)
eigsh = _driven(
    linalg.eigsh, "Return k eigenpairs of a Hermitian matrix, by Lanczos.", _find_eigenpairs
)
svds = _driven(linalg.svds, "Return k singular values and their vectors, as (u, s, vh).")
lobpcg = _driven(linalg.lobpcg, "Refine the columns of X into eigenvectors of a Hermitian matrix.")
onenormest = _driven(linalg.onenormest, "Return a lower bound on the 1-norm, from a few products.")
expm_multiply = _driven(
    linalg.expm_multiply, "Return exp(A) @ B, or exp(t A) @ B for a range of t."
)
funm_multiply_krylov = _driven(
    scipy_routine(linalg, "funm_multiply_krylov"),
    "Return f(t A) @ b, from a restarted Krylov space.",
)
