"""Shapes, indexing, reductions, sorting and products against NumPy."""

import numpy as np
import pytest
from dense_twins import DTYPES, agree, draw, expressions

pytestmark = pytest.mark.usefixtures("simulator")


@expressions(
    """
    a.mT  # NumPy 2.0
    a.T, a.transpose(1, 0, 2), np.moveaxis(a, 0, -1), a.swapaxes(0, 1), a[:1].squeeze()
    a.reshape(-1), a.reshape(6, 10), a.T.reshape(5, -1), a.reshape((10, 6), order="F"),
        a[:0].reshape(0, 7)
    [np.shares_memory(a, x) for x in (a[:, :, ::2].reshape(12, 3), a[:, ::2].reshape(-1),
        a.T.ravel("K"), a.flatten())]
    ! a.reshape(7, -1)
    a.shape = (12, 5); a
    a.ravel(), a.T.ravel(), a.ravel("F"), a.T.flatten("A"), a[::-1, 1].ravel(), a.T.copy().strides
    np.flip(a, 1), np.fliplr(a), np.expand_dims(v, 0), np.broadcast_to(v, (2, 5)), a.diagonal(1)
    np.atleast_1d(a[0, 0, 0, ...]), np.atleast_2d(v), a.view(np.uint8), a.view(), np.copy(a.T)
    np.zeros_like(a), np.ones_like(a.T, np.int8), np.full_like(a, 2.5, shape=(2, 2)),
        np.empty_like(a.T).strides
    np.shape(a), np.ndim(a), np.size(a, 1), np.iscomplexobj(a), np.result_type(a, 1.5).name, len(a),
        a.nbytes
    np.concatenate([a, a[:1]]), np.concatenate((v, [1, 2], i)), np.concatenate([a, a], -1),
        np.concatenate([a, v], None)
    ! np.concatenate([a, v])
    ! np.concatenate([v, v * 1j], dtype=float)
    np.stack([v, v], 1), np.hstack([v, v[0]]), np.vstack([v, a[0]]), np.column_stack([v, a[0].T]),
        np.append(v, v)
    np.tile(v, 3), np.tile(v, (2, 2)), np.tile(a, (2, 1)), np.tile(v, 0)
    np.repeat(v, 2), a.repeat(3, 1), np.repeat(v, [0, 2, 1, 0, 3]), np.repeat(a, abs(i[:4]), 1),
        v.repeat(0)
    ! np.repeat(v, [1, -1, 1, 1, 1])
    ! np.repeat(v, [1, 1])
    a[1, 2, 3], a[-1], a[..., None, 1], a[::-2, 1:, ::3], a[np.int8(1)], a[()], a[5:], v[1, ...],
        a.item(7), a.item(1, 2, 3)
    ! a[3]
    ! a[0, 0, 0, 0]
    ! a[1.0]
    ! a[v * 1.0]
    ! a[i + 9]
    ! a[:, i - 9, :0]  # NumPy 2.3
    ! a[i, i[:2]]
    ! a[np.ones(4, bool)]
    v[i], v[[]], v[[1, -1]], a[a != 0], a[:, a[0] != 0], v[i.astype(np.int8)], v[i[0, ...]],
        v[v != v]
    np.broadcast_to(v, (10**12, 5))[i + np.int64(10**11), i],
        np.broadcast_to(v[:, None], (5, 7))[i, i]
    a[a != 0] = 1; v[v == 0] = v[0]; a[1] = v; a[:, 0] = [1, 0, 1, 1, 0]; v[::-1] = v; v[0] = 1; a
    a[a == 0] = a[a == 0] + a[0, 0, 0]; a.T[i] = a.T[i[::-1]]; v[i] = a.ravel()[:6];
        a[0][None] = a[1:2]; a
    ! v[i + 9] = 1; v
    ! v[:2] = v; v
    ! v[i] = v; v
    np.take(a, i), a.take([1, 0], 1), v.take(2), np.take(v, i * 9, mode="wrap"),
        v.take(i * 9, mode="clip")
    np.put(a.T, i * 5, v[:2]), v.put([0, 0], [0, 1]), a.put(99, 1, "clip")
    v.fill(1); a[0, ::2].fill(0); a[1].flat = v[:3]; a
    np.nonzero(a), v.nonzero(), np.flatnonzero(a.T), np.count_nonzero(a, 1),
        int(np.count_nonzero(a)), np.nonzero(a[:0])
    a.sum(), a.sum(1), a.T.sum((0, 2), keepdims=True), a.sum(()), np.sum(a, -1, np.complex128),
        a[:0].sum(0), v.sum(initial=1)
    v.prod(), a.prod(0), np.add.reduce(a), np.maximum.accumulate(a, 1), np.logical_and.reduce(a),
        np.trace(a)
    a.max(), a.min(0), np.max(a, (1, 2)), a[:0].max(initial=1), a[:0].max(1), np.fmin.reduce(v),
        a.max(0, out=a[0])
    ! a[:0].max()
    ! a.sum(3)
    a.argmax(), a.T.argmin(), a.argmax(1), np.argmin(a, -1, keepdims=True)
    ! a[:0].argmax()
    a.any(), a.all(), a.any(0), np.all(a, (0, 1)), a[:0].all(), 1 in v
    a.cumsum(), np.cumsum(a, 1), v.cumprod(), a[:0].cumsum(0), np.cumsum(i, dtype=np.int32, out=i)
    a[0] @ v, v @ v, a[0].T @ a[1], np.dot(v, a[0].T), v.dot(v[0]), np.vdot(a, a), np.outer(v, v),
        np.inner(a[0], v), a[0, :, :0] @ a[0, :0]
    ! a[0] @ a[0]
    np.tensordot(a, v, 1), np.tensordot(a, a.T, ([2, 0], [0, 2])), np.tensordot(v, v, 0),
        np.tensordot(a, a, 3)
    np.searchsorted(i[:1], v), np.searchsorted(v[:0], 1), np.searchsorted([-1, 0, 0, 2], v, "right")
    """,
    "a, v, i",
)
def test_expressions(expression, rng):
    positions = np.array([2, -1, 0, 2, 1, -3], np.int32)
    for dtype in DTYPES:
        agree(expression, draw(rng, (3, 4, 5), dtype), draw(rng, 5, dtype), positions, ulps=1)


@expressions(
    """
    np.sort(a), np.sort(a, 0), np.sort(a, None), np.argsort(a, kind="stable"),
        a.argsort(0, "stable"), np.sort(a[:0])
    a.sort(); a.T.sort(); a
    np.unique(a), np.unique(a[:0], return_counts=True), np.unique(a, True, True, True)
    np.lexsort((a[0], a[1]))
    s = np.sort(a[0]); np.searchsorted(s, a), s.searchsorted(a, "right"), s.searchsorted(1)
    a.argmax(1), a.argmin(), a.max(1), a.min()
    """,
    "a",
)
def test_ordering(expression, rng):
    for dtype in DTYPES[:-2]:
        values = draw(rng, (4, 70), dtype)
        if dtype.kind in "iu":
            values[0, :2] = np.iinfo(dtype).max, np.iinfo(dtype).min
        elif dtype.kind == "f" and dtype.name != "bfloat16":
            values[0, :5] = np.nan, -np.nan, np.inf, -np.inf, -0.0
        agree(expression, values)


@expressions(
    """
    np.bincount(k), np.bincount(k, minlength=20), np.bincount(k, x[0].real),
        np.bincount(k[:0], minlength=2), np.bincount(k > 1)
    ! np.bincount(k - 1)
    ! np.bincount(x[0])
    x.mean(), x.mean(0), np.mean(k), x.mean(1, keepdims=True), np.mean(k > 1, dtype=np.float32),
        x[:0].mean()
    [np.linalg.norm(x[0], order) for order in (None, 1, 2, np.inf)], np.linalg.norm(k)
    [np.linalg.norm(x, order) for order in (None, "fro", 1, np.inf)],
        np.linalg.norm(x, axis=0, keepdims=True)
    [np.linalg.norm(x, order, 0) for order in (0, 3, -np.inf)], np.linalg.norm(k, np.int64(3))
    [np.linalg.norm(x, order, keepdims=True) for order in (-1, -np.inf)], np.linalg.norm(x, -1)
    x.var(), x.std(1), np.var(k, ddof=1), np.std(x, 1, keepdims=True), (k > 1).std(),
        x.view(np.matrix).std(1), x[0].real.astype(np.float16).std()
    x[0, ::3] = np.nan; np.nansum(x), np.nansum(x, 0), np.nanmax(x.real), np.nanmin(x.real, 1),
        np.nansum(k), np.nanmax(k), np.nanmin(x.real, 0, initial=0)
    """,
    "x, k",
)
def test_statistics(expression, rng):
    for dtype in (np.float32, np.float64, np.complex64):
        agree(expression, draw(rng, (3, 40), dtype), rng.integers(0, 9, 40, np.int32), ulps=4)


@pytest.mark.parametrize("length", [1, 31, 32, 33, 1024, 1025, 40_000])
def test_lengths_around_the_levels_of_the_tree(length, rng):
    agree(
        lambda x: (x.sum(1), x.cumsum(1), x.T.cumsum(0), x.argmax(1), x @ x.T, np.flatnonzero(x)),
        draw(rng, (2, length), np.float32),
    )


def test_long_sums_keep_their_precision():
    agree(lambda x: x.sum(), np.full(300_000, 0.1, np.float32), ulps=16)
    agree(lambda x: (x.sum(), x.mean(), x @ x), np.ones(5000, np.float16))


def random_subscript(rng, shape):
    parts, axis = [], 0
    while axis < len(shape) and rng.random() < 0.9:
        size, kind = shape[axis], rng.integers(7)
        if kind == 0:
            parts.append(None)
        elif kind == 1 and not any(part is ... for part in parts):
            parts.append(...)
            axis = rng.integers(axis, len(shape) + 1)
        elif kind == 2:
            taken = shape[axis : axis + rng.integers(1, 3)]
            parts.append(rng.random(taken) < 0.4)
            axis += len(taken)
        else:
            bounds = rng.integers(-size, size + 1, 2).tolist()
            parts.append(
                [
                    slice(*bounds, int(rng.choice([-2, -1, 1, 2]))),
                    slice(None),
                    int(rng.integers(-size, size)),
                    rng.integers(-size, size, [(3,), (2, 1), (1,)][rng.integers(3)]),
                ][kind % 4]
            )
            axis += 1
    return parts


def test_random_subscripts(rng):
    def overwrite(x, *parts):
        old = x[parts]
        x[parts] = -np.arange(np.size(old)).reshape(np.shape(old))

    for _ in range(400):
        shape = tuple(rng.integers(1, 5, rng.integers(1, 5)))
        values = np.arange(np.prod(shape)).reshape(shape, order=rng.choice(["C", "F"]))
        parts = random_subscript(rng, shape)
        agree(lambda x, *parts: x[parts], values, *parts, may_raise=True)
        agree(lambda x, parts=tuple(parts): x[parts], values, may_raise=True)
        agree(overwrite, values, *parts, may_raise=True)


@expressions(
    """
    m[0], m[:, 1], m[1, 2], m[[0, 2]], m[[0, 1], [1, 2]], m[m > 0], m[:, [1]], m[[0, 1], 1], list(m)
    m.A, m.A1, m.T, (m * 1j).H, m.getA1(), m.ravel(), m.flatten(), m.reshape(-1), m.squeeze(),
        m.diagonal()
    m.reshape(3, 3, 1, 1), m.copy(), m.astype(np.int8), m.real, m.view(np.int64), np.asmatrix(a),
        np.matrix(a[0], copy=False)
    m * m, m * a, a * m, 2 * m, m * 2, m ** 3, m @ a[0], a[0] * m, np.multiply(m, a), m + a, a - m,
        -m, m > 0, m.dot(a)
    np.eye(3)[::-1] * m, np.multiply(np.eye(3), m), np.eye(3) + m, np.asmatrix(np.eye(3)[::-1]) * a,
        a * np.asmatrix(np.eye(3)[::-1])
    ! m * a[0]
    m *= a; m **= 2; m[0] = 1; m[:, 1] = m[:, 2]; m
    m.sum(), m.sum(0), m.sum(1), np.sum(m, axis=1), m.max(1), m.argmax(0), m.argmin(1), m.any(1),
        m.cumsum(), m.mean(0)
    np.ravel(m), np.where(m > 0, m, 0), np.concatenate([m, a]), np.zeros_like(m), np.outer(m, m),
        m.nonzero(), np.diff(m)
    isinstance(m, np.matrix), isinstance(a, np.matrix), isinstance(a, np.ndarray)
    """,
    "m, a",
)
def test_matrices(expression, rng):
    agree(expression, draw(rng, (3, 3), float).view(np.matrix), draw(rng, (3, 3), float))
