"""Makes the library calls in a process of their own, where a crash shows and harms no other test.

Usage: library_runner.py DEVICE CLASS.... Prints one JSON line for each call.
"""

import json
import sys
import traceback
import warnings
from contextlib import redirect_stdout
from itertools import product

import numpy as np
import scipy.sparse
from library_calls import CALLS

import npsparse as sp


def assert_same(ours, theirs):
    if isinstance(theirs, (tuple, list)):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif scipy.sparse.issparse(theirs):
        assert scipy.sparse.issparse(ours)
        assert_same(ours.toarray(), theirs.toarray())
    elif theirs is None:
        assert ours is None
    else:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-7, strict=True)


def outcome(name, device, class_name):
    call, dense = CALLS[name]
    theirs = getattr(scipy.sparse, class_name)(dense)
    ours = getattr(sp, class_name)(dense, device=device)
    try:
        np.random.seed(0)
        expected = call(theirs)
    except Exception:
        return "not for SciPy either", traceback.format_exc()
    try:
        np.random.seed(0)
        result = call(ours)
    except (TypeError, ValueError, RuntimeError):
        return "refused", traceback.format_exc()
    assert_same(result, expected)
    assert_same(ours, theirs)
    return "same", ""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    device, *classes = sys.argv[1:]
    sp.set_device(device)
    for class_name, name in product(classes, CALLS):
        try:
            with redirect_stdout(sys.stderr):
                verdict = outcome(name, device, class_name)
        except Exception:
            verdict = "wrong", traceback.format_exc()
        print(json.dumps([class_name, name, *verdict]), flush=True)
