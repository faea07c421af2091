"""Every public name of scipy.sparse is here, and takes SciPy's arguments."""

import importlib.util
import inspect
import subprocess
import sys

import pytest
import scipy.sparse
from installed import has_scipy

import npsparse as sp

FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]
CLASSES = [f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")]


def assert_accepts_scipys_arguments(mine, theirs):
    got, want = (list(inspect.signature(f).parameters.values()) for f in (mine, theirs))
    by_name = {parameter.name: parameter for parameter in got}
    for place, wanted in enumerate(want):
        assert wanted.name in by_name, wanted.name
        parameter = by_name[wanted.name]
        assert parameter.kind == wanted.kind, wanted.name
        assert wanted.kind == wanted.KEYWORD_ONLY or got[place] is parameter, wanted.name
        is_sentinel = type(wanted.default) is object
        assert is_sentinel or parameter.default == wanted.default, wanted.name
    added = by_name.keys() - {parameter.name for parameter in want}
    assert all(by_name[name].default is not inspect.Parameter.empty for name in added)


@pytest.mark.parametrize("name", scipy.sparse.__all__)
def test_name_and_signature(name):
    mine, theirs = getattr(sp, name), getattr(scipy.sparse, name)
    if inspect.ismodule(theirs):
        assert inspect.ismodule(mine)
        return
    assert name in sp.__all__
    if mine is not theirs:
        assert mine.__doc__
        assert mine.__doc__ != theirs.__doc__
        if has_scipy("1.17"):
            assert_accepts_scipys_arguments(mine, theirs)
        else:
            keywords = [inspect.signature(f).parameters.keys() for f in (mine, theirs)]
            assert keywords[0] >= keywords[1]


@pytest.mark.parametrize("name", CLASSES)
def test_every_public_attribute_exists(name):
    mine, theirs = (getattr(module, name)((2, 2)) for module in (sp, scipy.sparse))
    missing = [n for n in dir(theirs) if not n.startswith("_") and not hasattr(mine, n)]
    assert missing == [] or (missing == ["set_shape"] and not has_scipy("1.14"))


@pytest.mark.parametrize("name", CLASSES)
def test_predicates_answer_as_scipys_do(name):
    mine, theirs = (getattr(module, name)((2, 2)) for module in (sp, scipy.sparse))
    for predicate in ("issparse", "isspmatrix", *(f"isspmatrix_{format}" for format in FORMATS)):
        want = getattr(scipy.sparse, predicate)(theirs)
        assert [getattr(sp, predicate)(x) for x in (mine, theirs, [[1]])] == [want, want, False]
    assert isinstance(mine, sp.sparray) == isinstance(theirs, scipy.sparse.sparray)


def test_a_warning_of_inefficiency_points_at_the_callers_line():
    with pytest.warns(sp.SparseEfficiencyWarning) as caught:
        sp.eye_array(3, format="csr")[0, 1] = 1
    assert caught[0].filename == __file__


def test_deprecated_namespaces_warn():
    with pytest.warns(DeprecationWarning, match="npsparse.csr_matrix"):
        from npsparse.csr import csr_matrix
    assert csr_matrix is sp.csr_matrix
    assert importlib.util.find_spec("npsparse.csr").name == "npsparse.csr"


LAZY = """
import sys
import npsparse as sp

heavy = {"npsparse.linalg", "npsparse.csgraph", "npsparse.io", "torch", "dask"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
assert sp.linalg.cg and sp.csgraph.laplacian and sp.io.mmread
assert sp.__version__[0].isdigit()
assert not hasattr(sp, "no_such_name")
"""


def test_submodules_load_when_first_used():
    run = subprocess.run([sys.executable, "-c", LAZY], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
