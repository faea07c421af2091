"""lil, dok, dia and bsr, side by side with SciPy's."""

import copy
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse
from installed import has_scipy, in_todays_class
from oracle import BFLOAT16, assert_same, assert_same_storage, ours, sample, whole_values

import npsparse as sp

BUILDERS = ["lil", "dok", "dia", "bsr"]
NAMES = [f"{format}_{kind}" for format in BUILDERS for kind in ("array", "matrix")]

pytestmark = pytest.mark.filterwarnings("ignore")


def host_sample(rng, name, shape=(6, 6), dtype=float):
    matrix = sample(rng, shape, "csr" + name[3:], dtype, messy=False)
    return matrix.tobsr((2, 3)) if "bsr" in name else matrix.asformat(name[:3])


def assert_same_or_reformatted(got, want, rtol=0.0):
    assert_same(got, in_todays_class(want, got), rtol)


def edited(a):
    a = a.copy()
    a *= 2
    a /= 4
    a.resize(4, 6)
    return a


UNARY = [
    *map(operator.methodcaller, ["tocsr", "tocsc", "tocoo", "tolil", "todok", "todia", "tobsr"]),
    *map(operator.methodcaller, ["toarray", "todense", "diagonal", "trace", "conj", "copy"]),
    *map(operator.attrgetter, ["T", "real", "imag", "nnz"]),
    lambda a: a.sum(axis=0),
    lambda a: a.sum(axis=1).sum(),
    lambda a: a.mean(axis=1),
    lambda a: a.astype(np.int16),
    lambda a: a.reshape(4, 9),
    lambda a: a.maximum(0),
    lambda a: (a if has_scipy("1.17") else a.tocsr()).nonzero()[0],
    lambda a: 3 * a,
    lambda a: a * 1j,
    lambda a: a / 4,
    lambda a: a > 1,
    lambda a: a**3,
    operator.neg,
    abs,
    edited,
]
BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.matmul, operator.ne, operator.lt),
    lambda a, b: a.multiply(b),
    lambda a, b: a.maximum(b),
]


@pytest.mark.parametrize("name", NAMES)
def test_methods_give_scipys_results_as_our_types(device, rng, name):
    want = host_sample(rng, name)
    for operation in UNARY:
        got = operation(ours(want))
        assert_same_or_reformatted(got, operation(want), rtol=1e-14)
        assert np.isscalar(got) or got.device == device


@pytest.mark.parametrize("name", [*NAMES[::2], "dia_matrix"])
@pytest.mark.parametrize("other", ["csr", "csc", *BUILDERS])
def test_two_sparse_operands(device, rng, name, other):
    a, b = host_sample(rng, name), host_sample(rng, other + name[3:], dtype=np.int32)
    for operation in BINARY:
        assert_same_or_reformatted(operation(ours(a), ours(b)), operation(a, b))
    assert_same_or_reformatted(ours(a) @ b, a @ b)
    if other in ("csr", "csc"):
        assert_same(ours(b) @ ours(a), b @ a)
        assert_same(ours(b) - ours(a), b - a)


@pytest.mark.parametrize("format", BUILDERS)
def test_setdiag(device, rng, format):
    a = ours(host_sample(rng, f"{format}_array"))
    want = a.get().toarray()
    want[[0, 1], [1, 2]] = 7, 8
    a.setdiag(sp.asarray([7, 8]), 1)
    assert_same(a.toarray(), want)


@pytest.mark.parametrize("name", NAMES)
def test_dense_operands(device, rng, name):
    a, x = host_sample(rng, name), whole_values(rng, (6, 6), float)
    for given in (x, sp.asarray(x)):
        for operation in (operator.matmul, operator.mul, operator.sub):
            assert_same_or_reformatted(operation(ours(a), given), operation(a, x))
            assert_same_or_reformatted(operation(given, ours(a)), operation(x, a))
        assert_same(ours(a) @ given[0], a @ x[0])


@pytest.mark.parametrize("format", BUILDERS)
def test_products_run_in_our_kernels(device, rng, format):
    a = ours(host_sample(rng, f"{format}_array"))
    for other, kernel in ((a.tocsr(), "spgemm"), (np.ones(6), "spm")):
        with sp.profile() as record:
            a @ other
        assert any(kernel in run.name and run.device == device for run in record.kernels)


@pytest.mark.parametrize("format", BUILDERS)
def test_a_builder_goes_to_the_device_of_its_operand(simulator, rng, format):
    want = host_sample(rng, f"{format}_array")
    builder, matrix = ours(want).to_device("cpu"), sp.csr_array(want)
    assert (builder.device, builder.tocsr().device, matrix.device) == ("cpu", "cpu", simulator)
    results = [builder @ matrix, matrix @ builder, builder + matrix, sp.vstack([builder, matrix])]
    assert {result.device for result in [*results, builder @ sp.asarray(np.ones(6))]} == {simulator}


@pytest.mark.parametrize("name", NAMES[:4])
def test_indexing_and_assignment(device, rng, name):
    want = host_sample(rng, name)
    got, rows, block = ours(want), np.array([4, 0, 2]), sample(rng, (2, 3), messy=False)
    for matrix, moved, sparse in ((want, np.asarray, block), (got, sp.asarray, ours(block))):
        matrix[1, 2] = 5
        matrix[moved(rows), moved(rows)] = moved([1.0, 2.0, 3.0])
        matrix[4:, :3] = sparse
    assert_same(got, want)
    for key in (
        (1, 2),
        3 if has_scipy("1.15") else [3],
        (slice(1, 5), slice(None, None, -2)),
        rows,
    ):
        assert_same(got[key], want[key])


def test_dok_is_also_a_dictionary(device):
    a = sp.dok_matrix((3, 3))
    a[1, 2] = 4
    assert (a.get((1, 2)), a.get((0, 0), -1), len(a), (1, 2) in a) == (4, -1, 1, True)
    assert dict(a.items()) == dict(a.get().items()) == {(1, 2): 4}
    assert type(a.get(copy=False)) is scipy.sparse.dok_matrix
    assert type(sp.dok_array.fromkeys([(0, 1)])) is sp.dok_array


@pytest.mark.parametrize("shape", [(7, 7), (3, 9), (40, 2), (2, 40), (0, 3)])
def test_dia_converts_whatever_its_padding(device, rng, shape):
    for width in (1, shape[1], shape[1] + 3):
        data, offsets = whole_values(rng, (6, width), np.float32), [2, -38, 0, -1, 39, 50]
        want = scipy.sparse.dia_array((data, offsets), shape=shape)
        for format in ("csr", "csc", "coo"):
            got = sp.dia_array((sp.asarray(data), offsets), shape=shape)
            # An older SciPy gives coo diagonal by diagonal.
            source = want if has_scipy("1.17") else want.tocsr()
            assert_same_storage(got.asformat(format), source.asformat(format))
            np.testing.assert_array_equal(got.T.toarray().get(), want.toarray().T)


def test_bsr_converts_in_scipys_order(device, rng):
    arrays = whole_values(rng, (4, 2, 3), float), [2, 0, 2, 1], [0, 3, 3, 4]
    want = scipy.sparse.bsr_array(arrays, shape=(6, 9))
    for format in ("csr", "csc", "coo"):
        assert_same_storage(ours(want).asformat(format), want.asformat(format))


@pytest.mark.parametrize("make", [lambda: sp.eye_array(4), lambda: sp.kron(sp.eye(2), sp.eye(2))])
def test_an_edit_after_a_product_takes_effect(device, make):
    a = make()
    doubled = 2 * a
    assert (a @ np.ones(4)).sum() == 4
    data = a.data
    assert (a @ np.ones(4)).sum() == 4
    data *= 5
    assert ((a @ np.ones(4)).sum(), doubled.sum()) == (20, 8)


def test_invalid_structure_raises(device, rng):
    blocks, lists, bands = (ours(host_sample(rng, f"{f}_array")) for f in ("bsr", "lil", "dia"))
    blocks.indices[0] = 10**6
    lists.rows[0].append(10**6)
    lists.data[0].append(1.0)
    bands.offsets = np.arange(100)
    for broken in (blocks, lists, bands):
        for use in (
            lambda a: a.tocsc(),
            lambda a: a.T,
            lambda a: a @ np.ones(6),
            lambda a: a.get(),
        ):
            with pytest.raises(ValueError):
                use(broken)
    with pytest.raises(ValueError, match="out of range"):
        sp.bsr_array((np.ones((1, 2, 2)), [5], [0, 1]), shape=(2, 2))


@pytest.mark.parametrize("name", NAMES)
def test_pickles_and_copies(device, rng, name):
    want = host_sample(rng, name)
    original = ours(want)
    assert f"cnpsparse\n{name}".encode() in pickle.dumps(original, 2)
    twins = pickle.loads(pickle.dumps(original)), copy.deepcopy(original)
    original *= 2
    for twin in twins:
        assert twin.device == device
        assert_same(twin, want)


@pytest.mark.parametrize("format", BUILDERS)
@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16])
def test_16_bit_floats(device, format, dtype):
    a = getattr(sp, f"{format}_array")(np.array([[1, 0], [2, 3]], dtype))
    assert {a.dtype, a.T.dtype, a.tocsr().dtype, (a @ a).dtype, a.toarray().dtype} == {dtype}
    assert a.get().dtype == (a * np.float32(2)).dtype == a.astype(np.float32).dtype == np.float32
    assert (a @ a).get().toarray().tolist() == [[1, 0], [8, 9]]
