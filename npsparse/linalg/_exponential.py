"""exp(t A) @ B on the device, by steps of a shifted Taylor series.

The method is Al-Mohy and Higham's (SIAM J. Sci. Comput. 33, 2011). The length of a step follows
from how fast powers of A grow, and each series runs until its terms no longer count.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._construct import eye_array
from npsparse._runtime.arrays import copy_of, is_dense, is_dense_matrix
from npsparse._runtime.device import Array, Device, DType
from npsparse._runtime.devices import move, use_device
from npsparse._runtime.dtypes import FLOAT64, promote
from npsparse._runtime.warn import warn
from npsparse._sparse.formats import on_device
from npsparse.linalg._operators import LinearOperator, OperatorLike, as_operator, for_solver
from npsparse.linalg._system import dense_values
from npsparse.linalg._vectors import power_of_two_near, vectors_on, working_dtype

#: By the bytes of a real number, the norm of t A in one step. Terms may reach e to that power
#: before they cancel.
_STEP_NORMS = {4: 4.0, 8: 10.0}
#: Up to this norm, a better bound would save fewer products than it costs.
_SMALL_NORM = 32
_POWER, _POWERS_TRIED, _MARGIN = 8, 3, 1.1
_MOST_TERMS = 200
#: A power of A times B is rescaled before its norm gets further from 1 than this.
_DRIFT = 1e6


def _values(block: Any) -> Array:
    return block._stored_data_() if issparse(block) else block


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0)


class _Propagator:
    """An operator or a matrix, split into a multiple of the identity and a rest without trace."""

    def __init__(self, device: Device, A: Any, dtype: DType, trace: complex, span: float) -> None:
        n = A.shape[0]
        self._vectors = vectors_on(device, dtype)
        self._limits = np.finfo(self._vectors.dtype)
        self._shift, self._is_shifted = trace / n, not isinstance(A, LinearOperator)
        bound = math.inf
        if self._is_shifted:
            with use_device(device.name):
                shifted = eye_array(n, dtype=dtype, format="csr") * dtype.type(self._shift)
            rest = A - (shifted if issparse(A) else shifted.toarray())
            A = as_operator(rest, device)
            bound = float(abs(rest).sum(axis=1).max())
        self._operator = for_solver(A)
        #: A bound on the p-th root of the norm of the rest's p-th power, for large p.
        self.rate = bound if bound * span <= _SMALL_NORM else min(_MARGIN * self._growth(), bound)
        if not math.isfinite(self.rate * span):
            raise ValueError("A and the times must be finite")

    def _times_rest(self, x: Any) -> Any:
        product = self._operator.matvec(x) if x.ndim == 1 else self._operator.matmat(x)
        return product if self._is_shifted else product - self._vectors.scaled(self._shift, x)

    def _norm(self, block: Any) -> float:
        """Of the finite values, so that a NaN in B spoils only what it reaches."""
        values = self._vectors.adopt(_values(block))
        norm = float(self._vectors.norm(values))
        return norm if math.isfinite(norm) else float(self._vectors.norm(_finite(values)))

    def _added(self, total: Any, factor: float, term: Any) -> Any:
        if issparse(total) or issparse(term):
            return total + self._vectors.scaled(factor, term)
        self._vectors.add(total.reshape(-1), factor, self._vectors.adopt(term))
        return total

    def _growth(self) -> float:
        """Return how fast a random vector grows. For an A far from normal, its norm is far more."""
        x = self._vectors.adopt(np.random.default_rng(0).uniform(-1, 1, self._operator.shape[0]))
        size, logarithms = self._norm(x), np.full(_POWERS_TRIED * _POWER, -np.inf)
        for j in range(len(logarithms)):
            x = self._times_rest(self._vectors.scaled(1 / size, x))
            if (size := float(self._vectors.norm(self._vectors.adopt(x)))) == 0:
                break
            logarithms[j] = math.log(size)
        return float(np.exp(logarithms.reshape(-1, _POWER).mean(axis=1).max()))

    def evolve(self, block: Any, times: list[float]) -> Iterator[Any]:
        """Yield exp(t A) @ block for each t. Those within one step share its products."""
        limit, now = _STEP_NORMS[self._limits.dtype.itemsize], 0.0
        while times:
            steps = max(math.ceil(self.rate * abs(times[0] - now) / limit), 1)
            step = (times[0] - now) / steps
            for _ in range(steps - 1):
                (block,) = self._step(block, [step])
            later = (step + (time - times[0]) for time in times[1:])
            spans = [step, *itertools.takewhile(lambda t: self.rate * abs(t) <= limit, later)]
            results = self._step(block, spans)
            yield from results
            block, now, times = results[-1], times[len(spans) - 1], times[len(spans) :]

    def _step(self, block: Any, spans: list[float]) -> list[Any]:
        # Scaled, so that the squares in a norm stay in range however far the solution moves.
        largest = float(abs(_values(block)).max(initial=0))
        if not math.isfinite(largest):
            largest = float(abs(_finite(_values(block))).max())
        scale = power_of_two_near(max(largest, float(self._limits.tiny)))
        totals = self._series(self._vectors.scaled(1 / scale, block), np.array(spans))
        factors = scale * np.exp(self._shift * np.array(spans))
        return list(map(self._vectors.scaled, factors, totals))

    def _series(self, power: Any, spans: np.ndarray) -> list[Any]:
        totals, weights = [power.copy() for _ in spans], np.ones(len(spans))
        eps, farthest = float(self._limits.eps) / 2, abs(spans).argmax()
        bound = before = size = self._norm(power)
        for degree in range(1, _MOST_TERMS):
            expected = size * self.rate
            if expected and not 1 / _DRIFT < expected < _DRIFT:
                power, weights = self._vectors.scaled(1 / expected, power), weights * expected
            power, weights = self._times_rest(power), weights * spans / degree
            totals = list(map(self._added, totals, weights, itertools.repeat(power)))
            size = self._norm(power)
            term = size * abs(weights[farthest])
            bound, last_two, before = bound + term, before + term, term
            # The bound on the total spares its norm until the end is near.
            if not (last_two > eps * bound or last_two > eps * self._norm(totals[farthest])):
                break
        return totals


def _propagator(
    device: Device, A: OperatorLike, dtype: DType, trace: complex | None, span: float
) -> _Propagator:
    kept: Any = as_operator(A, device)
    traces = [trace]
    if issparse(A) or is_dense(A):
        kept = (kept.A.tocsr() if issparse(A) else kept.A).astype(dtype, copy=False)
        traces = [kept.trace() if trace is None else trace]
    elif trace is None:
        warn("Trace of LinearOperator not available, so it is estimated; pass traceA", UserWarning)
        signs = device.asarray(np.random.default_rng(0).choice([-1, 1], A.shape[0]), dtype)
        # Hutchinson's estimate can be so far off that no shift is better.
        traces = [np.vdot(signs, move(kept.matvec(signs), device)), 0]
    shifts = np.array(traces, complex)
    shifts = shifts if dtype.kind == "c" else shifts.real
    candidates = (_Propagator(device, kept, dtype, each, span) for each in shifts.tolist())
    return min(candidates, key=lambda each: each.rate)


def expm_multiply(
    device: Device,
    A: OperatorLike,
    B: Any,
    start: float | None = None,
    stop: float | None = None,
    num: int | None = None,
    endpoint: bool | None = None,
    traceA: complex | None = None,
) -> Any:
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"expected A to be like a square matrix, got shape {A.shape}")
    block: Any = on_device(B, device) if issparse(B) else move(dense_values(B, "B"), device)
    if block.ndim not in (1, 2) or block.shape[0] != A.shape[0]:
        raise ValueError(f"shapes of matrices A {A.shape} and B {block.shape} are incompatible")
    dtype: DType = working_dtype(promote(working_dtype(getattr(A, "dtype", FLOAT64)), block.dtype))
    times, is_range = [1.0], any(value is not None for value in (start, stop, num, endpoint))
    if is_range:
        if start is None or stop is None:
            raise TypeError(f"a range of times needs start and stop, got {start} and {stop}")
        count = 50 if num is None else num
        times = np.linspace(start, stop, count, endpoint in (None, True)).tolist()
        if count < 2:
            raise ValueError(f"at least two time points are required, got {count}")
        dtype = working_dtype(dtype, FLOAT64)

    if issparse(block) and (is_range or is_dense(A) or block.ndim == 1):
        block = device.asarray(block.toarray())
    block = block.astype(dtype) if issparse(block) else copy_of(device, block, dtype)
    results: Iterator[Any] = itertools.repeat(block, len(times))
    if 0 not in block.shape:
        span = float(abs(np.diff(times, prepend=0)).sum())
        results = _propagator(device, A, dtype, traceA, span).evolve(block, times)
    if not is_range:
        return device.public(next(results), True) if is_dense_matrix(B) else next(results)
    stacked = device.empty((len(times), *block.shape), dtype)
    for j, result in enumerate(results):
        stacked[j] = result
    return stacked
