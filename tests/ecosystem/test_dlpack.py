import weakref

import ml_dtypes
import numpy as np
import pytest

import npsparse as sp
from npsparse._runtime.dlpack import tensor_in

ASCEND = (12, 0)


def test_dense_results_are_shared_on_cpu():
    matrix = sp.csr_matrix(np.eye(3), device="cpu")
    for result in (matrix.data, matrix.todense(), matrix.toarray()[::2].T):
        assert result.__dlpack_device__() == (1, 0)
        shared = np.from_dlpack(result)
        assert np.shares_memory(shared, result)
        np.testing.assert_array_equal(shared, result)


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
