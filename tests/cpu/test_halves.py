import numpy as np
import pytest
from numpy.testing import assert_array_equal

import npsparse as sp
from npsparse._runtime.cpu import CPU

EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16)


def converted(primitive, values, dtype):
    result = np.empty(values.shape, dtype)
    CPU.primitives[primitive](values, result)
    return result


def assert_same(got, want):
    assert_array_equal(got, want)
    assert_array_equal(np.signbit(got), np.signbit(want))


@pytest.mark.parametrize("threads", [1, 3])
def test_widening_is_exact(instruction_set, threads):
    sp.set_num_threads(threads)
    halves = np.tile(EVERY_HALF, 16)[3:]
    assert_same(converted("widen_halves", halves, np.float32), halves.astype(np.float32))


def test_narrowing_rounds_as_numpy_does_on_both_sides_of_every_tie(instruction_set):
    values = np.append(EVERY_HALF[:0x7C00].astype(np.float32), np.float32(2**16))
    ties = (values[:-1] + values[1:]) / 2
    special = np.array([np.inf, np.nan, 1e38, 1e-40], np.float32)
    floats = np.concatenate([values, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), special])
    floats = np.concatenate([floats, -floats])
    with np.errstate(over="ignore", under="ignore"):
        want = floats.astype(np.float16)
    assert_same(converted("narrow_to_halves", floats, np.float16), want)
