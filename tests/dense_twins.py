"""Runs one expression on NumPy arrays and on their twins on a device, and compares the outcomes."""

import re
import warnings
from contextlib import nullcontext

import ml_dtypes
import numpy as np
import pytest
from installed import needs_numpy

import npsparse as sp
from npsparse._runtime.devices import current_device

INTEGERS = [np.dtype(f"{kind}{width}") for kind in "iu" for width in (1, 2, 4, 8)]
REALS = [np.dtype(scalar) for scalar in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
COMPLEXES = [np.dtype(np.complex64), np.dtype(np.complex128)]
DTYPES = [np.dtype(bool), *INTEGERS, *REALS, *COMPLEXES]
ERRORS = (np.exceptions.AxisError, TypeError, IndexError, OverflowError, ValueError)


def draw(rng, shape, dtype):
    """Return small whole numbers, on which sums and products are exact in any order."""
    dtype = np.dtype(dtype)
    values = rng.integers(0 if dtype.kind in "bu" else -3, 2 if dtype.kind == "b" else 4, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return np.asarray(values).astype(dtype)


def twin(value):
    if not isinstance(value, np.ndarray):
        return value
    device = current_device()
    return device.public(device.asarray(value), matrix=isinstance(value, np.matrix))


def assert_same(got, want, ulps=0, signed_zeros=False):
    if isinstance(want, (tuple, list)):
        assert type(got) is type(want)
        for got_part, want_part in zip(got, want, strict=True):
            assert_same(got_part, want_part, ulps, signed_zeros)
        return
    if isinstance(want, np.ndarray):
        assert got.device == sp.get_device()
        got = got.get()
    assert type(got) is type(want) or got.dtype == want.dtype
    assert isinstance(got, np.matrix) == isinstance(want, np.matrix)
    assert isinstance(got, np.ndarray) == isinstance(want, np.ndarray)
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype not in REALS + COMPLEXES:
        np.testing.assert_array_equal(got, want)
        return
    if want.dtype in REALS:
        zeros = (want == 0) & (got == 0)
        assert not signed_zeros or (np.signbit(got[zeros]) == np.signbit(want[zeros])).all()
    limits = ml_dtypes.finfo(want.dtype)
    with np.errstate(all="ignore"):
        got, want = (x.astype(np.result_type(x.dtype, np.float64)) for x in (got, want))
        tolerance = {
            "rtol": ulps * float(limits.eps),
            "atol": ulps * float(limits.smallest_subnormal),
        }
        np.testing.assert_allclose(got, want, **tolerance)


def agree(expression, *operands, ulps=0, fallback=False, signed_zeros=False, may_raise=False):
    """Check the result or the type of exception, and what became of the operands."""
    hosts = [x.copy("K") if isinstance(x, np.ndarray) else x for x in operands]
    twins = [twin(x) for x in operands]
    with warnings.catch_warnings(), nullcontext() if fallback else sp.strict():
        warnings.simplefilter("ignore")
        try:
            want = expression(*hosts)
        except ERRORS as error:
            # An older ml_dtypes has no common dtype for bfloat16 and most others.
            is_unpromotable = isinstance(error, np.exceptions.DTypePromotionError)
            if not (may_raise or is_unpromotable or getattr(expression, "raises", False)):
                raise
            with pytest.raises(next(kind for kind in ERRORS if isinstance(error, kind))):
                expression(*twins)
        else:
            assert_same(expression(*twins), want, ulps, signed_zeros)
    assert_same(twins, hosts, ulps)


def expressions(text, names):
    """Parametrise a test over the lines of `text`, each a function of `names`.

    A line that ends in a comma or semicolon goes on in the next. One that starts with "!" raises,
    and one that ends in "# NumPy 2.0" needs that.
    """
    lines = re.sub(r"([,;])\n +", r"\1 ", text).strip().splitlines()
    cases = []
    for line in map(str.strip, lines):
        *statements, last = line.removeprefix("! ").split("; ")
        scope = {"np": np}
        exec(f"def function({names}): {'; '.join([*statements, f'return {last}'])}", scope)
        scope["function"].raises = line.startswith("!")
        marks = [needs_numpy(release) for release in re.findall(r"# NumPy (\S+)$", line)]
        cases.append(pytest.param(scope["function"], id=line[:48], marks=marks))
    return pytest.mark.parametrize("expression", cases)
