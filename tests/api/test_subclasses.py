"""A subclass's own names, slots, state and `copy` work as they do under SciPy."""

import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal

import npsparse as sp

G = np.array([[0, 1.5, 0], [0.25, 0, 2], [0, 3.75, 0.5]])


class Slotted:
    __slots__ = ("label", "unset")


class Filtering:
    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "cache"}


class Restoring(Filtering):
    def __setstate__(self, state):
        self.__dict__ = state


class Nesting:
    def __getstate__(self):
        return {"base": super().__getstate__(), "label": self.label}

    def __setstate__(self, state):
        super().__setstate__(state["base"])
        self.label = state["label"]


class Copying:
    def copy(self):
        return copy.deepcopy(self)


CLASSES = [
    type(f"{habit.__name__}_{base.__name__}", (habit, base), {"__module__": __name__})
    for habit in (Slotted, Filtering, Restoring, Nesting, Copying)
    for base in (sp.csr_array, sp.coo_matrix, sp.lil_array, sp.dok_matrix, sp.dia_array)
    if (habit, base) != (Slotted, sp.dok_matrix)  # Python allows a dict no such base
]
globals().update({cls.__name__: cls for cls in CLASSES})


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
def test_pickles_and_copies_keep_the_matrix_and_the_rest(device, cls):
    A = cls(cls(G), copy=True)
    A.label, A._notes, A.itself = ["counts"], "private", A
    if isinstance(A, Filtering):
        A.cache = lambda: None
    pickles = [pickle.loads(pickle.dumps(A, protocol)) for protocol in (0, 4, 5)]
    deep, shallow, moved = copy.deepcopy(A), copy.copy(A), A.to_device("cpu")
    for twin in (*pickles, deep, shallow, moved):
        assert (type(twin), twin.label, twin._notes) == (cls, ["counts"], "private")
        assert twin is moved or not hasattr(twin, "cache")
        assert twin.device == ("cpu" if twin is moved else device)
        assert_array_equal((twin @ np.eye(3)).get(), G)
    assert shallow.label is A.label is not deep.label
    A *= 2
    for twin in (*pickles, deep):
        assert twin.itself is twin
        assert_array_equal(twin.get().toarray(), G)
    assert_array_equal(A.copy().get().toarray(), 2 * G)


@pytest.mark.parametrize("cls", [sp.csr_array, sp.coo_matrix, sp.lil_array])
def test_the_instance_dict_is_the_matrix(device, cls):
    A = cls((1, 1))
    vars(A).update(vars(cls(G)))
    assert_array_equal(A.toarray().get(), G)


FORMATS = ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
CLASS_NAMES = [f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")]


def assert_works(A):
    twins = A.copy(), copy.deepcopy(A), A.astype("f4"), A.T.T, A.tolil(), A.tobsr(), sp.lil_array(A)
    for twin in (A, *twins, A @ sp.eye_array(3), A + A - A):
        assert_array_equal(twin.toarray().get(), G)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("name", CLASS_NAMES)
def test_a_subclass_may_have_its_own_get_and_device(device, name):
    class Tagged(getattr(sp, name)):
        def get(self, tag):
            return self.tags[tag]

    A = Tagged(G)
    assert A.device == device
    A.device = "scanner"
    assert_works(A)
    assert copy.copy(A).device == "scanner"
    assert_allclose(sp.linalg.expm(A.to_device("cpu")).toarray().get(), scipy.linalg.expm(G))


def test_the_device_of_a_public_class_cannot_be_set():
    with pytest.raises(AttributeError, match="to_device"):
        sp.csr_array(G).device = "cpu"


class Doubling(sp.linalg.LinearOperator):
    def __init__(self):
        super().__init__(float, (3, 3))

    def _matvec(self, x):
        return 2 * x

    _rmatvec = _matvec


OWN_NAMES = set(dir(sp.linalg.LinearOperator)) - set(dir(scipy.sparse.linalg.LinearOperator))


@pytest.mark.parametrize("args", [SimpleNamespace(), 3, None, "abc", {"a": 1}, (np.ones(2), 1)])
def test_an_operator_may_use_any_name_that_scipy_leaves_free(device, args):
    operator, b = Doubling(), np.ones(3)
    vars(operator).update({name: None for name in OWN_NAMES if name[0] == "_"}, args=args)
    combined = (3 * operator + operator.H @ operator.T - operator**2) / 2
    for product in (combined @ b, b @ combined, pickle.loads(pickle.dumps(combined)).H @ b):
        assert product.tolist() == [3, 3, 3]
    assert_allclose(sp.linalg.cg(operator, b)[0].get(), b / 2)
    assert_allclose(sp.linalg.minres(operator, b)[0].get(), b / 2)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_private_names_that_scipy_leaves_free_are_free(device, format, kind):
    ours = getattr(sp, f"{format}_{kind}")(G)
    ours @ G[0], ours.T, ours.sum()
    taken = {name for name in dir(ours) if name.startswith("_") and not name.endswith("_")}
    theirs = (scipy.sparse.csr_array, scipy.sparse.coo_array, scipy.sparse.dok_array)
    assert taken - {name for cls in theirs for name in dir(cls(G))} == set()


def test_a_subclass_may_note_its_own_device(device):
    class Placed(sp.csr_array):
        def _view(self):
            return self._device

    A = Placed(G)
    A._device, A._pattern, A._stored = "rack 4", "*.mtx", True
    assert_allclose((A @ A.T).toarray().get(), G @ G.T)
    assert (copy.deepcopy(A)._view(), A.device) == ("rack 4", device)


def test_results_do_not_run_a_subclasss_constructor(device):
    class Named(sp.csr_array):
        def __init__(self, contents, name):
            super().__init__(contents)

    A, row, nothing = Named(G, "graph"), Named(G[:1], "row"), sp.coo_array((3, 1))
    for empty in sp.ops.topk(A, 0), sp.ops.topk_matmul(A, A, 0), A @ nothing.reshape(3):
        assert (type(empty), empty.nnz, empty.device) == (Named, 0, device)
    assert_array_equal(row.multiply(sp.csr_array(G)).toarray().get(), G[:1] * G)
    assert_array_equal(Named(G[:, :1], "column").multiply(A).toarray().get(), G[:, :1] * G)


@pytest.mark.parametrize("base", [sp.bsr_array, sp.bsr_matrix])
def test_arithmetic_keeps_a_subclass_of_bsr(device, base):
    A = type("Own", (base,), {})(G)
    results = (-A, -G), (abs(A), G), (A * 2, G * 2), (A + A, G + G), (A.multiply(A), G * G)
    for result, values in results:
        assert type(result) is type(A)
        assert_allclose(result.get().toarray(), values)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("base", [sp.csr_array, sp.coo_matrix, sp.dok_array])
def test_copies_heed_new_and_reduce(device, base, duplicate):
    class Reopened(Filtering, base):
        def __new__(cls, *arguments):
            matrix = super().__new__(cls)
            matrix.cache = {}
            return matrix

    class Rebuilt(base):
        def __reduce__(self):
            return Rebuilt, (2 * self.toarray(),)

    twin = duplicate(Reopened(G))
    assert twin.cache == {}
    assert_array_equal(twin.toarray().get(), G)
    assert_array_equal(duplicate(Rebuilt(G)).toarray().get(), 2 * G)


def test_operators_may_refer_to_each_other_and_have_other_bases(device):
    class Counted:
        def __new__(cls):
            operator = super().__new__(cls)
            operator.calls = 0
            return operator

    class Level(Doubling, Counted):
        pass

    fine, coarse = Level(), Level()
    fine.args, coarse.args = (coarse,), (2 * fine,)
    assert (fine.calls, (fine @ np.ones(3)).tolist()) == (0, [2, 2, 2])
