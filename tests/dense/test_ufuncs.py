"""Elementwise kernels against NumPy."""

import itertools
import warnings

import ml_dtypes
import numpy as np
import pytest
from dense_twins import (
    COMPLEXES,
    DTYPES,
    INTEGERS,
    REALS,
    agree,
    assert_same,
    draw,
    expressions,
    twin,
)
from installed import has_numpy

import npsparse as sp
from npsparse._ascend.ufuncs import UFUNCS

pytestmark = pytest.mark.usefixtures("simulator")

ANGLES = {np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.arctan2}
ROUNDED = ANGLES | {
    getattr(np, name)
    for name in [
        "power", "float_power", "hypot", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10",
        "log1p", "sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh", "deg2rad", "radians",
        "rad2deg", "degrees",
    ]
}  # fmt: skip
BY_NAME = sorted(UFUNCS, key=lambda ufunc: ufunc.__name__)


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        chosen = [
            0,
            1,
            2,
            3,
            7,
            8,
            31,
            32,
            63,
            64,
            -1,
            -2,
            -7,
            limits.min,
            limits.max,
            limits.max - 1,
        ]
        return np.array([n for n in chosen if n >= limits.min], dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, 0.1, 0.5, 1, 1 + float(limits.eps), 1.5, 2, 2.5, 3, 10, 1000, np.inf, np.nan]
    sizes += [float(x) for x in (limits.smallest_subnormal, limits.smallest_normal, limits.max)]
    return np.array(sizes + [-size for size in sizes]).astype(dtype)


def samples(rng, dtype, count):
    """Return values of every magnitude, and many near 1."""
    if dtype not in REALS:
        return rng.integers(0, 2**64, count, np.uint64).astype(dtype)
    anything = rng.integers(0, 2**64, count, np.uint64).astype(f"u{dtype.itemsize}").view(dtype)
    moderate = rng.normal(size=count) * 10.0 ** rng.integers(-3, 3, count)
    near_one = 1 + rng.normal(size=count) * 2.0 ** rng.integers(-50, 0, count)
    with np.errstate(all="ignore"):
        anything[np.isnan(anything)] = np.nan  # libm treats signalling NaNs apart
    return rng.permutation(
        np.concatenate([anything, moderate.astype(dtype), near_one.astype(dtype)])
    )


@pytest.mark.parametrize("ufunc", BY_NAME, ids=lambda ufunc: ufunc.__name__)
def test_real_ufuncs_on_edge_and_random_values(ufunc, rng):
    for dtype in DTYPES[: -len(COMPLEXES)]:
        grids = np.meshgrid(*[edges(dtype)] * ufunc.nin)
        operands = [np.concatenate([grid.ravel(), samples(rng, dtype, 150)]) for grid in grids]
        if dtype in INTEGERS and ufunc is np.power:
            operands[1] = operands[1] & np.iinfo(dtype).max
        if dtype in INTEGERS and ufunc is np.reciprocal:
            operands = [operands[0][operands[0] != 0]]  # C leaves 1 / 0 undefined
        in_double = dtype.itemsize == 8 or dtype in (np.int32, np.uint32)
        ulps = 4 if ufunc in ROUNDED else 0
        # Which of two zeros is the larger differs between NumPy's own loops.
        signed = ufunc not in (np.maximum, np.minimum, np.fmax, np.fmin)
        agree(
            ufunc,
            *operands,
            ulps=ulps,
            fallback=ufunc in ANGLES and in_double,
            signed_zeros=signed,
            may_raise=True,
        )


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize(
    "ufunc", [u for u in BY_NAME if "c" in UFUNCS[u]], ids=lambda ufunc: ufunc.__name__
)
def test_complex_ufuncs(ufunc, dtype, rng):
    parts = [0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan]
    special = np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    plain = (rng.normal(size=(2, 300)) + 1j * rng.normal(size=(2, 300))).astype(dtype)
    if ufunc is np.power:
        for exponent in (0, 1, 2, 3, 7, -1, -4, 0.5, 5.0, rng.integers(-5, 6, 300, np.int8)):
            agree(np.power, plain[0], exponent, ulps=16)
        agree(np.power, plain[0], 0.3, fallback=True)
        return
    agree(ufunc, *plain[: ufunc.nin], ulps=4)
    agree(ufunc, *[grid.ravel() for grid in np.meshgrid(*[special] * ufunc.nin)], ulps=4)


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize("ufunc", [np.absolute, np.sqrt])
def test_complex_lengths_and_roots_do_not_overflow(ufunc, dtype):
    limits = np.finfo(dtype)
    parts = [limits.max / 2, -limits.max / 2, limits.smallest_subnormal, limits.tiny, 1]
    agree(
        ufunc, np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype), ulps=4
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_that_can_be_exact_are(dtype):
    whole = np.arange(1, 11, dtype=dtype)
    assert_same(
        twin(whole)[:, None] ** twin(whole[:7]),
        (whole[:, None].astype(int) ** np.arange(1, 8)).astype(dtype),
    )
    assert_same(np.log10(twin((10 ** np.arange(1, 11)).astype(dtype))), whole)
    assert_same(np.log2(np.exp2(twin(-whole))), -whole)
    assert_same(np.cbrt(twin(whole**3)), whole)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(source, rng):
    for target in DTYPES:
        values = draw(rng, 50, source)
        if source in REALS and target in INTEGERS:
            values = rng.uniform(0 if target.kind == "u" else -100, 100, 50).astype(source)
        elif source in COMPLEXES:
            values = values + 3
        else:
            values = np.concatenate([edges(source), samples(rng, source, 100)])
        agree(lambda x, target=target: x.astype(target), values)


@pytest.mark.parametrize("ufunc", [np.add, np.divide, np.less, np.equal, np.floor_divide])
def test_promotion(ufunc, rng):
    numbers = [True, 2, -1, 300, 2**63, 1.5, 1j, np.float32(2), np.int64(-3), [1, 2, 3]]
    numbers += [-(2**70)] if has_numpy("2.0") else [1e300, np.array(2.0), np.uint64(3)]
    for dtype in DTYPES:
        x = draw(rng, 3, dtype)
        for other in [*numbers, *(draw(rng, 3, second) for second in DTYPES)]:
            agree(ufunc, x, other, ulps=2, may_raise=True)
        for number in numbers:
            agree(ufunc, number, x, ulps=2, may_raise=True)


@expressions(
    """
    a + v, v - a, a * a, a / 4, a // 2, a % 3, 2 ** abs(i), divmod(a, 2), divmod(7, i), -a, +a
    i & 1, 1 | i, i ^ i, ~i, i << 2, i >> 1, ~(a > 0), a >= v, a != 1, a == None, a != "text"
    a ** 2, abs(a) ** 0.5, a ** -1, a ** 3, a ** 0, i ** 2, (i > 0) ** 2, a[0, 0, ...] + 1
    np.float32(2) * a, np.float64(2) < a, np.int8(1) - i, np.True_ & (a > 0)
    ! i ** -1
    ! i ** i
    a += v; a *= 2; a -= 1; a /= 2; i //= 2; i %= 3; i **= 2; i |= 4; a
    ! i += a; i
    ! i /= 2; i
    ! v += a; v
    ! a + a.T
    a[1:] += a[:-1]; a[:, ::-1] -= a; a[:, :4] *= a[:, :4].T; a
    np.add(a, 1, out=a) is a, np.add(v, 1, out=a), np.less(a, 0, out=i)
    np.add(a, 0.5, out=i, casting="unsafe"), np.add(i, i, dtype=np.float32)
    ! np.add(a, 1, dtype=np.int32)
    np.divide(a, v, out=np.zeros_like(a), where=v != 0), np.negative(a, out=a, where=i > 0)
    np.divmod(a, 2, out=(a, None))
    np.subtract.outer(v, i)
    ! np.broadcast_to(v, (4, 5)).__iadd__(1)
    (a.T + 1).strides, (a + a[:, :1]).strides, (a.T * v[:, None]).strides, np.copy(a.T).strides
    a[:0] + v, np.sqrt(a[:, :0])
    np.where(a > 0, a, v), np.where(i, 1, 2.5), np.where(a > 0, i, 7), np.where(i > 0)
    np.clip(a, -1, v), a.clip(max=1), np.clip(i, 0.5, None), a.clip(0, 1, out=a)
    i.clip(-2**70, 1)  # NumPy 2.0
    np.round(a / 7, 2), (a * 15).round(-1), np.round(i * 15, -1), i.round(), np.round(a / 2)
    np.round((a + 2j) / 7, 1)
    np.diff(a), np.diff(a, 2, 0), np.diff(i > 0), np.diff(v, prepend=0), np.diff(a, append=a)
    np.array_equal(a, a), np.array_equal(a, v), np.array_equal(a / a * 0 / 0, a * np.nan, True)
    np.isclose(a, a + 1e-9), np.allclose(a, i), np.isclose(1, i), np.allclose(a, 1)
    np.copyto(a, v), np.copyto(a, 2, where=i > 0), np.copyto(i, a, "unsafe")
    np.astype(a, np.int8), np.astype(a, float, copy=False) is a  # NumPy 2.0
    ! np.copyto(i, a)
    ! np.copyto(i, 1.5)
    ! a.astype(np.int8, casting="safe")
    a.astype(a.dtype, copy=False) is a, a.astype("f4", "F").strides, a.T.astype("f4").strides
    z = a + 2j * v; z.real += 1; z.imag = 3; z, z.conj(), abs(z), z.real, a.imag, z.view(float)
    """,
    "a, i, v",
)
def test_expressions(expression, rng):
    agree(
        expression,
        draw(rng, (4, 5), float),
        draw(rng, (4, 5), np.int32),
        draw(rng, 5, float),
        ulps=1,
    )


def test_many_axes_in_any_order(rng):
    for _ in range(20):
        shape = tuple(rng.integers(1, 4, rng.integers(4, 7)))
        axes = rng.permutation(len(shape))
        other = draw(rng, [n if rng.random() < 0.6 else 1 for n in np.take(shape, axes)], np.int16)
        agree(lambda x, y, axes=axes: x.transpose(axes)[::-1] * y, draw(rng, shape, float), other)


def test_dropping_an_imaginary_part_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        sp.asarray([1j]).astype(float)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert sp.asarray([1j]).astype(bool)[0]
