"""Makes the library calls in a process of their own, where a crash shows and harms no other test.

Usage: library_runner.py DEVICE CLASS:DTYPE.... Prints one JSON line for each call.
"""

import json
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import product

import networkx as nx
import numpy as np
import scipy.sparse
from library_calls import CALLS, UNSYMMETRIC, b, edges
from library_search import found_calls

import npsparse as sp


def plain(value):
    """Return a result as nested lists of arrays."""
    if scipy.sparse.issparse(value):
        return ["sparse", value.toarray()]
    if isinstance(value, nx.Graph):
        return edges(value)
    if isinstance(value, dict):
        return [plain(item) for item in sorted(value.items()) if "time" not in str(item[0])]
    if isinstance(value, (tuple, list, Iterator)):
        return [plain(item) for item in value]
    if hasattr(value, "levels"):
        return [plain(level.A) for level in value.levels]
    if hasattr(value, "solve"):
        return value.solve(b)
    if hasattr(value, "flow_value"):
        return plain(value.flow)
    return value(b) if callable(value) else value


def assert_same(ours, theirs):
    if isinstance(theirs, (tuple, list)):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif theirs is None or isinstance(theirs, (str, bytes)):
        assert ours == theirs
    else:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-7)


def outcome(call, dense, class_name):
    theirs, ours = (getattr(library, class_name)(dense) for library in (scipy.sparse, sp))
    try:
        np.random.seed(0)
        expected = plain(call(theirs))
    except Exception:
        return "not for SciPy either", traceback.format_exc()
    try:
        np.random.seed(0)
        result = plain(call(ours))
    except (TypeError, ValueError, RuntimeError):
        return "refused", traceback.format_exc()
    assert_same(result, expected)
    assert_same(plain(ours), plain(theirs))
    return "same", ""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    device, *operands = sys.argv[1:]
    sp.set_device(device)
    calls = CALLS | found_calls()
    for operand, name in product(operands, calls):
        (class_name, dtype), (call, dense) = operand.split(":"), calls[name]
        if dtype == "complex":
            if dense is not UNSYMMETRIC:
                continue
            dense = dense + 0.25j * np.triu(dense)
        try:
            with redirect_stdout(sys.stderr):
                verdict = outcome(call, dense, class_name)
        except Exception:
            verdict = "wrong", traceback.format_exc()
        print(json.dumps([operand, name, *verdict]), flush=True)
