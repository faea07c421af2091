import ctypes
import struct
import weakref
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
from installed import needs_numpy

import npsparse as sp
from npsparse._core import address_of, dlpack_capsule

ASCEND = (12, 0)


def tensor_in(capsule):
    """Read a capsule as a consumer would, by the offsets of the standard."""
    versioned = "dltensor_versioned" in repr(capsule)
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )(capsule, b"dltensor_versioned" if versioned else b"dltensor")
    names = ["data", "device_type", "device_id", "ndim", "dtype_code"]
    fields = struct.unpack("PiiiB", ctypes.string_at(pointer + 32 * versioned, 21))
    flags = struct.unpack("Q", ctypes.string_at(pointer + 24, 8))[0] if versioned else None
    return SimpleNamespace(**dict(zip(names, fields, strict=True)), flags=flags)


class Lender:
    """Offers a NumPy array through our capsule, so that NumPy can be the consumer."""

    def __init__(self, array, versioned):
        self.array, self.versioned = array, versioned

    def __dlpack__(self, max_version=None, **_):
        version = max_version if self.versioned else None
        return dlpack_capsule(self.array, address_of(self.array), (1, 0), self, version, 0)


@pytest.mark.parametrize("versioned", [False, True])
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "c16"])
def test_a_consumer_sees_the_array_and_then_lets_it_go(versioned, dtype):
    whole = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for array in (whole, whole[::-1, 1:, ::2].T, whole[:0], whole[1, 1, 1, ...]):
        lender = Lender(array, versioned)
        alive, taken = weakref.ref(lender), np.from_dlpack(lender)
        del lender
        np.testing.assert_array_equal(taken, array, strict=True)
        assert alive() is not None
        del taken
        assert alive() is None


@pytest.mark.parametrize("array", [np.zeros(2, np.longdouble), np.zeros(2, "i4,i1")["f0"]])
def test_what_dlpack_cannot_describe_is_refused(array):
    with pytest.raises(BufferError, match="DLPack"):
        np.from_dlpack(Lender(array, True))


def test_bfloat16_on_cpu_honours_the_options():
    array = sp.asarray(np.ones(3, ml_dtypes.bfloat16), device="cpu")
    array.flags.writeable = False
    shared = tensor_in(array.__dlpack__(max_version=(1, 0)))
    assert (shared.data, shared.dtype_code, shared.flags) == (array.ctypes.data, 4, 1)
    copied = tensor_in(array.__dlpack__(max_version=(1, 0), copy=True))
    assert copied.data != shared.data and copied.flags == 2
    for options in ({}, {"max_version": (1, 0), "dl_device": ASCEND}):
        with pytest.raises(BufferError):
            array.__dlpack__(**options)


def test_dense_results_are_shared_on_cpu():
    matrix = sp.csr_matrix(np.eye(3), device="cpu")
    for result in (matrix.data, matrix.todense(), matrix.toarray()[::2].T):
        assert result.__dlpack_device__() == (1, 0)
        shared = np.from_dlpack(result)
        assert np.shares_memory(shared, result)
        np.testing.assert_array_equal(shared, result)


@needs_numpy("2.1")
def test_the_host_gets_a_copy_from_ascend_only_by_asking(simulator):
    array = sp.asarray(np.arange(6.0).reshape(2, 3)).T[::-1]
    np.testing.assert_array_equal(np.from_dlpack(array, device="cpu"), array.get())
    for options in ({}, {"device": "cpu", "copy": False}):
        with pytest.raises(BufferError, match=r"\.get\(\)"):
            np.from_dlpack(array, **options)


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@pytest.mark.parametrize(("dtype", "code"), [(np.int32, 0), ("f8", 2), (ml_dtypes.bfloat16, 4)])
def test_an_ascend_capsule_lends_the_device_memory(simulator, max_version, dtype, code):
    array = sp.asarray(np.ones((4, 3), dtype))[1:]
    capsule = array.__dlpack__(max_version=max_version, dl_device=ASCEND)
    tensor = tensor_in(capsule)
    assert (tensor.device_type, tensor.device_id) == array.__dlpack_device__() == ASCEND
    assert (tensor.ndim, tensor.dtype_code) == (2, code)
    assert tensor.data == array._storage.span.address + 3 * array.itemsize
    copied = array.__dlpack__(copy=True, dl_device=ASCEND)
    assert tensor_in(copied).data != tensor.data

    alive = weakref.ref(array)
    del array
    assert alive() is not None
    del capsule
    assert alive() is None


def test_a_read_only_ascend_array_is_not_lent(simulator):
    array = sp.asarray([1.0])
    array.flags.writeable = False
    with pytest.raises(BufferError, match="read-only"):
        array.__dlpack__(dl_device=ASCEND)
