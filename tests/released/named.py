"""Pickles that hold little but a name: the public functions and classes, and a profile."""

import importlib
import importlib.util
import pickle

import numpy as np

import npsparse as sp

OPTIONAL = ("dask", "torch")
MODULES = ["npsparse", *(f"npsparse.{n}" for n in ("blas", "csgraph", "io", "linalg", "ops"))]
MODULES += [f"npsparse.{name}" for name in OPTIONAL if importlib.util.find_spec(name)]


def public_callables():
    """Return the functions and classes that are ours, by their public names."""
    values = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(importlib.import_module, MODULES)
        for name in module.__all__
    }
    return {
        name: value
        for name, value in values.items()
        if callable(value) and value.__module__.startswith("npsparse")
    }


def result_classes():
    """Return the classes that have no public name, but that users meet in results."""
    with sp.use_device("cpu"), sp.profile() as record:
        A = sp.csr_matrix(np.eye(2))
        return {"array": type(A.toarray()), "matrix": type(A.todense()), "profile": type(record)}


def store(folder):
    with sp.use_device("cpu"), sp.profile() as record:
        sp.csr_array(np.eye(2)) @ np.ones(2)
    values = public_callables() | result_classes() | {"record": record}
    pickles = {name: pickle.dumps(value, protocol=4) for name, value in values.items()}
    (folder / "named.pickle").write_bytes(pickle.dumps(pickles, protocol=4))
