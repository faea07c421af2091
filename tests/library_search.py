"""Finds the functions and estimators that take a sparse matrix, and makes a call of each.

An argument is chosen by its name. A function that requires one of another name is left out.
"""

import copy
import importlib
import inspect
import io
import pkgutil
from functools import partial

import networkx as nx
import numpy as np
import pyamg
import scipy.sparse as ss
from library_calls import DIRECTED, FEATURES, GRAPH, UNSYMMETRIC, N, b, y
from scipy.sparse import csgraph, linalg
from sklearn.base import is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import discovery, extmath, get_tags, sparsefuncs

SAME = object()  # stands for the matrix
LABELS = np.eye(N, 3) + np.eye(N, 3, -1) + np.eye(N, 3, -6)
SPLIT = np.arange(N, dtype=np.int32) % 2
SOME, OTHERS = (np.arange(start, N, 2, dtype=np.int32) for start in (0, 1))
PREDECESSORS = csgraph.dijkstra(DIRECTED, return_predecessors=True)[1]

SCIPY = {
    **dict.fromkeys(("A", "B", "csgraph", "graph", "biadjacency", "biadjacency_matrix"), SAME),
    **{"b": b, "X": FEATURES[:, :1], "power": 3, "f": np.square, "maxiter": 4, "axis1": 0},
    **{"axis2": 1, "i_start": 0, "source": 0, "sink": 5, "K": 2, "rng": 0, "rtol": 1e-12},
    "v0": b,
}
NETWORKX = {"A": SAME, "data": SAME}
PYAMG = {
    **dict.fromkeys(("A", "S", "C", "G", "T", "AggOp"), SAME),
    **{"b": b, "x": b[::-1].copy(), "v": b, "B": b[:, None], "weights": b, "V": FEATURES[:, :2]},
    **{"splitting": SPLIT, "Cpts": SOME, "Fpts": OTHERS, "indices": SOME, "centers": SOME[:2]},
    **{"omega": 0.75, "theta": 0.25, "alpha": 0.5, "coefficients": [0.5, 0.25], "blocksize": 1},
    **{"seed": 0, "nseeds": 2, "nz_per_row": 2, "rows_per_block": 2, "cols_per_block": 2, "R": 2},
    **{"k": 2, "maxiter": 3, "max_coarse": 4},
}
SKLEARN = {
    **dict.fromkeys(("X", "Y", "A", "M", "array", "w", "y_true", "y_pred", "graph"), SAME),
    **dict.fromkeys(("affinity", "adjacency", "X_embedded"), SAME),
    **{"y": y, "labels": y, "y_score": LABELS + b[:, None], "classes": [0, 1], "mask": y > 0},
    **{"estimator": LogisticRegression(), "transformers": [("all", "passthrough", [0, 1])]},
    **{"estimators": [("only", LogisticRegression())], "steps": [("only", LogisticRegression())]},
    **{"param_grid": {"C": [2]}, "param_distributions": {"C": [2]}, "param_name": "C"},
    **{"param_range": [2], "transformer_list": [("all", "passthrough")], "f": io.BytesIO()},
    **{"axis": 0, "m": 0, "n": 3, "source": 0, "size": 2, "radius": 1.2, "beta": 2, "whom": ""},
    **dict.fromkeys(("n_clusters", "n_components", "n_neighbors", "n_estimators", "cv"), 2),
    **dict.fromkeys(("max_iter", "n_iter", "n_permutations", "max_trials", "n_best"), 2),
    **{"random_state": 0, "n_init": 1, "with_mean": False, "with_centering": False},
    **{
        "average": "macro",
        "n_quantiles": 4,
        "n_resampling": 2,
        "perplexity": 3,
        "accept_sparse": True,
    },
}
# Where one of these has a default, it means something else, or the default will do.
ONLY_IF_REQUIRED = {
    "B",
    "labels",
    "classes",
    "axis",
    "beta",
    "alpha",
    "n",
    "m",
    "radius",
    "estimator",
}


def arguments_for(function, known):
    """Return the arguments by name, or None if one that is required is not known."""
    chosen = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is not parameter.empty:
            if name in known and name not in ONLY_IF_REQUIRED and known[name] is not SAME:
                chosen[name] = known[name]
        elif name in known:
            chosen[name] = known[name]
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            return None
    return chosen


def in_phase(columns):
    """An eigenvector is defined up to a factor of modulus one, which rounding can decide."""
    return columns * abs(columns[0]) / columns[0]


UNAMBIGUOUS = {
    linalg.eigs: lambda values, vectors: (values, in_phase(vectors)),
    linalg.eigsh: lambda values, vectors: (values, in_phase(vectors)),
    linalg.svds: lambda u, s, vh: (s, in_phase(u), in_phase(vh.T), u * s @ vh),
}


def call_function(function, chosen, matrix):
    """Return the result, and the dense arguments, which it may have changed."""
    given = {name: matrix if v is SAME else copy.deepcopy(v) for name, v in chosen.items()}
    vectors = [name for name in ("x", "b") if name in given]
    given |= {name: given[name].astype(matrix.dtype) for name in vectors}
    parameters = inspect.signature(function).parameters
    leading = [given.pop(name) for name, p in parameters.items() if p.kind is p.POSITIONAL_ONLY]
    result = function(*leading, **given)
    if function in UNAMBIGUOUS:
        result = UNAMBIGUOUS[function](*result)
    return result, [given[name] for name in vectors]


def call_estimator(cls, chosen, matrix):
    estimator = cls(**copy.deepcopy(chosen))
    tags = get_tags(estimator).target_tags
    target = y + b if is_regressor(estimator) else y
    estimator.fit(matrix, target if tags.single_output else np.column_stack([y, 1 - y]))
    methods = ("transform", "decision_function", "predict_proba", "predict", "kneighbors")
    if used := [name for name in methods if hasattr(estimator, name)]:
        return getattr(estimator, used[0])(matrix)
    return [getattr(estimator, name, None) for name in ("labels_", "row_labels_", "embedding_")]


def functions_of(*modules):
    for module in modules:
        for name, function in inspect.getmembers(module, inspect.isroutine):
            if name[0] != "_" and function.__module__.startswith(module.__name__):
                yield name, function


def sklearn_functions():
    yield from functions_of(sparsefuncs)
    for name, function in discovery.all_functions():
        constraints = str(getattr(function, "_skl_parameter_constraints", ""))
        if "sparse matrix" in (constraints or function.__doc__ or ""):
            yield name, function
    yield "randomized_range_finder", extmath.randomized_range_finder


def pyamg_functions():
    for module in pkgutil.walk_packages(pyamg.__path__, "pyamg."):
        if not {"tests", "amg_core", "vis", "gallery"} & set(module.name.split(".")):
            for name, function in functions_of(importlib.import_module(module.name)):
                if function.__module__ == module.name:
                    yield f"{module.name.split('.')[1]}.{name}", function


def function_calls(prefix, functions, known, dense_for):
    for name, function in functions:
        try:
            chosen = arguments_for(function, known)
        except ValueError:  # compiled, with no signature
            continue
        if chosen and any(value is SAME for value in chosen.values()):
            yield f"{prefix} {name}", (partial(call_function, function, chosen), dense_for(chosen))


def sklearn_input(chosen):
    if "y_true" in chosen:
        return LABELS
    return GRAPH if chosen.keys() & {"graph", "affinity", "adjacency"} else FEATURES


def estimator_calls():
    for name, cls in discovery.all_estimators():
        inner = Ridge() if "Regress" in name else LogisticRegression()
        known = SKLEARN | {"estimator": inner, "estimators": [("only", inner)]}
        known |= {"average": False, "max_iter": 250 if name == "TSNE" else 2}
        chosen = arguments_for(cls, known)
        if name == "SelfTrainingClassifier":
            chosen["estimator"] = inner
        if chosen is not None and get_tags(cls(**chosen)).input_tags.sparse:
            yield f"sklearn {name}", (partial(call_estimator, cls, chosen), FEATURES)


def found_calls():
    """Return name -> (call, the dense array from which its matrix is made)."""
    graphs = SCIPY | {"predecessors": PREDECESSORS}
    converters = nx.convert_matrix, nx.convert, nx.bipartite.matrix
    searches = (
        ("scipy", functions_of(ss, linalg), SCIPY, lambda _: UNSYMMETRIC),
        ("scipy", functions_of(csgraph), graphs, lambda _: DIRECTED),
        ("networkx", functions_of(*converters), NETWORKX, lambda _: DIRECTED),
        ("pyamg", pyamg_functions(), PYAMG, lambda chosen: GRAPH if "G" in chosen else UNSYMMETRIC),
        ("sklearn", sklearn_functions(), SKLEARN, sklearn_input),
    )
    calls = [call for search in searches for call in function_calls(*search)]
    return dict([*calls, *estimator_calls()])
