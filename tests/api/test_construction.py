import copy
import pickle

import numpy as np
import pytest
import scipy.sparse
from oracle import ALL_DTYPES, CLASS_NAMES, FORMATS, assert_same, assert_same_storage, ours, sample

import npsparse as sp

DENSE = np.array([[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, -4, 0]])
ARGUMENTS = {
    "dense": DENSE,
    "list": DENSE.tolist(),
    "shape": (3, 4),
    "triplets": ([1.0, 2, 3, 4], ([2, 0, 2, 0], [3, 1, 3, 0])),
    **{
        f: scipy.sparse.coo_array(DENSE).asformat(f) for f in [*FORMATS, "lil", "dok", "dia", "bsr"]
    },
}


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize("source", ARGUMENTS)
@pytest.mark.parametrize("dtype", [None, np.float32])
def test_constructors_follow_scipy(device, name, source, dtype):
    got = getattr(sp, name)(ARGUMENTS[source], dtype=dtype)
    want = getattr(scipy.sparse, name)(ARGUMENTS[source], dtype=dtype)
    assert (got.device, got.nnz) == (device, want.nnz)
    assert_same(got, want)


@pytest.mark.parametrize("name", CLASS_NAMES[:4])
def test_compressed_arrays_are_kept_as_given(device, name):
    parts = np.array([1.0, 2, 3, 9]), np.array([2, 0, 2, 1]), np.array([0, 3, 3, 3])
    got, want = getattr(sp, name)(parts, (3, 3)), getattr(scipy.sparse, name)(parts, (3, 3))
    assert_same_storage(got, want)
    assert got.indices.dtype == want.indices.dtype


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize("format", FORMATS)
def test_conversions_store_what_scipy_stores(device, rng, name, format):
    a = sample(rng, (12, 9), name)
    assert_same_storage(ours(a).asformat(format), a.asformat(format))
    assert_same_storage(ours(a).T, a.T)
    assert_same_storage(ours(a).astype(np.float32), a.astype(np.float32))


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_get_widens_only_16_bit_floats(device, dtype):
    a = sp.csr_matrix(abs(DENSE).astype(dtype))
    assert a.dtype == a.toarray().dtype == dtype
    is_half = dtype.name.endswith("float16")
    assert a.get().dtype == (np.float32 if is_half else dtype)
    np.testing.assert_array_equal(a.get().toarray(), abs(DENSE).astype(dtype).astype(a.get().dtype))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (([1, 2], [0, 3], [0, 1, 2]), "index 3 is out of range"),
        (([1, 2], [0, -1], [0, 1, 2]), "index -1 is out of range"),
        (([1, 2], [0, 2**32], [0, 1, 2]), "out of range"),
        (([1, 2], [0, 1], [0, 2, 1]), "indptr"),
        (([1, 2], [0, 1], [0, -5, 2]), "indptr"),
        (([1, 2], [0, 1], [1, 1, 2]), "start with 0"),
        (([1, 2], [0, 1], [0, 1, 3]), "indptr"),
        (([1, 2], [0, 1], [0, 2]), "size 2 should be 3"),
        (([1], [0, 1], [0, 1, 2]), "same size"),
        (([1, 2], [0.5, 1], [0, 1, 2]), "integers"),
        ((["a", "b"], [0, 1], [0, 1, 2]), "dtype"),
        (([1, 2], ([0, 2], [0, 0])), "axis 0 index 2"),
        (([1, 2], ([0, 1], [0, -1])), "negative axis 1"),
        (([1, 2], ([0, 1], [0])), "same length"),
    ],
)
def test_invalid_structure_names_the_cause(device, parts, cause):
    with pytest.raises(ValueError, match=cause):
        sp.csr_matrix(parts, shape=(2, 3))


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda a: a.copy(), lambda a: pickle.loads(pickle.dumps(a))]
)
def test_clones_are_equal_and_independent(device, rng, name, clone):
    host = sample(rng, (5, 6), name)
    a = ours(host)
    b = clone(a)
    assert (type(b), b.device) == (type(a), device)
    assert_same_storage(b, host)
    b.data[:] = 7
    assert_same_storage(a, host)


def test_a_pickle_opens_where_its_device_is_missing(simulator, rng):
    host = sample(rng, (5, 6))
    stored = pickle.dumps(ours(host), protocol=0).replace(simulator.encode(), b"npu:999")
    with sp.use_device("cpu"):
        loaded = pickle.loads(stored)
    assert loaded.device == "cpu"
    assert_same_storage(loaded, host)


def test_cpu_shares_memory_unless_told_to_copy(rng):
    host = sample(rng, (5, 6))
    assert np.shares_memory(sp.csr_array(host, device="cpu").data, host.data)
    a = sp.csr_array(host, copy=True, device="cpu")
    assert not np.shares_memory(a.data, host.data)
    assert not np.shares_memory(a.get().data, a.data)
    assert np.shares_memory(a.get(copy=False).data, a.data)
