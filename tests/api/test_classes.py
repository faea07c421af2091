"""The shape of the class hierarchy, and what subclasses and SciPy's own classes may rely on."""

import inspect

import numpy as np
import pytest
import scipy.sparse

import npsparse as sp

FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_a_class_has_few_bases_and_scipys_marker(format, kind):
    cls = getattr(sp, f"{format}_{kind}")
    assert len(cls.__mro__) <= 13
    assert issubclass(cls, scipy.sparse.sparray) == (kind == "array")
    assert issubclass(cls, scipy.sparse.spmatrix) == (kind == "matrix")


@pytest.mark.parametrize("name", ["lil_array", "dok_matrix", "dia_array", "bsr_matrix"])
def test_a_builder_forwards_every_method_of_the_installed_scipy(name):
    ours, theirs = getattr(sp, name), getattr(scipy.sparse, name)
    assert {member for member in dir(theirs) if member[0] != "_"} <= set(dir(ours))
    assert inspect.signature(ours.todia) == inspect.signature(theirs.todia)
    assert type(ours(np.eye(2)).todia()) is getattr(sp, "dia" + name[3:])


class Overriding(sp.csr_array):
    @property
    def indices(self):
        return self.columns()

    def columns(self):
        return super().indices

    def tocsr(self, copy=False):
        return super().tocsr(copy)


def as_library(expression, matrix):
    return eval(expression, {"__name__": "sklearn.utils", "A": matrix})


@pytest.mark.parametrize("cls", [sp.csr_array, Overriding])
@pytest.mark.parametrize("touch", ["A.indices", "A.tocsr()"])
def test_a_library_is_refused_an_invalid_matrix_and_its_user_can_mend_it(device, cls, touch):
    A = cls(np.eye(3))
    as_library(touch, A)
    A.indices[1] = 7
    with pytest.raises(ValueError, match="out of range"):
        as_library(touch, A)
    A.indices[1] = 1
    as_library(touch, A)
    np.testing.assert_array_equal(A.toarray().get(), np.eye(3))


@pytest.mark.parametrize("name", ["csr_matrix", "coo_matrix", "dia_matrix", "lil_matrix"])
@pytest.mark.parametrize("n", [0, 50])
def test_power_zero_brings_nothing_to_the_host(device, name, n):
    A = getattr(sp, name)((n, n), dtype=np.float32)
    with sp.profile() as profile:
        identity = A**0
    assert (type(identity), identity.dtype, profile.bytes_to_host) == (sp.dia_array, A.dtype, 0)
    np.testing.assert_array_equal(identity.get().toarray(), np.eye(n))
