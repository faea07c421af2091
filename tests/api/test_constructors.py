"""The functions that make matrices, side by side with SciPy's."""

import itertools
import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.sparse
from installed import has_scipy, needs_numpy, needs_scipy
from oracle import BFLOAT16, CLASS_NAMES, assert_same, assert_same_storage, ours, sample

import npsparse as sp

RESULT_FORMATS = [None, "csr", "csc", "coo"]

pytestmark = pytest.mark.filterwarnings("ignore")


def converted(value):
    if isinstance(value, list):
        return [converted(item) for item in value]
    return ours(value) if scipy.sparse.issparse(value) else value


def index_dtype(matrix):
    return (matrix.coords[0] if matrix.format == "coo" else matrix.indices).dtype


def both_refuse(name, *arguments, **options):
    """The same type of exception."""
    with pytest.raises((TypeError, ValueError)) as theirs:
        getattr(scipy.sparse, name)(*copied(list(arguments)), **options)
    mine = converted(list(arguments))
    with pytest.raises(theirs.type):
        getattr(sp, name)(*mine, **options)


def agree(name, *arguments, **options):
    """The same class, entries, order and index dtype."""
    mine = converted(list(arguments))
    want = getattr(scipy.sparse, name)(*copied(list(arguments)), **options)
    got = getattr(sp, name)(*mine, **options)
    assert_same(got, want)
    if isinstance(want, tuple):
        return
    assert (got.device, got.nnz) == (sp.get_device(), want.nnz)
    # An older SciPy orders entries from dia otherwise, and has other rules for index dtypes.
    if want.format in ("csr", "csc", "coo") and want.ndim == 2 and has_scipy("1.17"):
        assert_same_storage(got, want)
        assert want.nnz == 0 or index_dtype(got) == index_dtype(want)
    elif want.format in ("dia", "bsr"):
        np.testing.assert_array_equal(got.data, want.data)


def copied(value):
    if isinstance(value, list):
        return [copied(item) for item in value]
    return value.copy() if scipy.sparse.issparse(value) else value


@pytest.mark.parametrize("format", [*RESULT_FORMATS, "lil"])
def test_eye(device, format):
    for check, m, n, k in [
        (agree, 4, None, 0),
        (agree, 3, 5, 1),
        (agree, 5, 2, -3),
        (agree, 3, 3, 3),
        (agree, 0, 0, 0),
        (both_refuse, 3, 3, -4),
        (both_refuse, -1, 2, 0),
    ]:
        check("eye", m, n, k, np.int8, format)
        check("eye_array", m, n, k=k, format=format)
    agree("identity", 3, bool, format)


@pytest.mark.parametrize("format", RESULT_FORMATS)
def test_diags(device, format):
    x = np.array([1.0, 0.0, 3.0, 4.0], np.float32)
    for check, diagonals, offsets, shape in [
        (agree, x, 0, None),
        (agree, x, -2, None),
        (agree, x, 1, (2, 9)),
        (agree, [x, x[:3], [1j]], [0, -1, 2], None),
        (agree, [1.0, -2.0, 1.0], [1, 0, -1], (9, 3)),
        (agree, np.stack([x, x]), [0, 1], None),
        (agree, [], 0, None),
        (both_refuse, [x, x], 0, None),
        (both_refuse, [x, x], [0, 0], None),
        (both_refuse, [x[:2]], [0], (4, 4)),
        (both_refuse, [x], [6], (4, 4)),
    ]:
        check("diags", diagonals, offsets, shape, format)
        check("diags_array", diagonals, offsets=offsets, shape=shape, format=format, dtype=complex)
    for size in [(), ((3, 5),), (5, 3)]:
        agree("spdiags", np.stack([x, -x]), [1, -2], *size, format=format)


def test_integer_diagonals_become_floats_with_a_warning(device):
    with pytest.warns(FutureWarning, match="has been cast to float64") as caught:
        assert sp.diags([1, 2]).dtype == np.float64
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert sp.diags([1, 2], dtype=None).dtype == np.int64
        assert sp.diags(np.ones(2, BFLOAT16)).tocsr().dtype == BFLOAT16


@pytest.mark.parametrize("name", CLASS_NAMES)
def test_kron(device, rng, name):
    a = sample(rng, (3, 3), name, np.int16)
    operands = [
        sample(rng, (4, 4), "csc_matrix", np.float32),
        np.array([[1, 0], [2, 3]]),
        a[:0, :0] if "coo" not in name else a * 0,
    ]
    for b, format in itertools.product(operands, RESULT_FORMATS):
        agree("kron", a, b, format)
        agree("kron", b, a, format)
    assert_same(sp.kronsum(ours(a), ours(operands[0])), scipy.sparse.kronsum(a, operands[0]))
    both_refuse("kronsum", a, np.ones((2, 3)))


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_stacks(device, rng, name, index):
    a, b = sample(rng, (4, 3), name, index=index), sample(rng, (4, 5), name, np.int8)
    c, d = sample(rng, (2, 3), name, np.complex64), sample(rng, (2, 5), name, fill=0)
    for format in RESULT_FORMATS:
        agree("hstack", [a, b, a], format)
        agree("vstack", [a, c], format)
        agree("bmat", [[a, b], [c, d]], format)
    agree("block_array", [[a, None], [None, d], [c.toarray(), d.todia()]], dtype=np.complex64)
    agree("vstack", [b, d], dtype=np.float32)
    both_refuse("hstack", [a, c])
    both_refuse("vstack", [a, b])
    agree("block_diag", [a, np.array([[0, 2]]), 3, [[0, 1]], d.tolil()])
    agree("block_diag", [a, b], "csr", np.float32)


@needs_scipy("1.15")
def test_stacks_of_one_axis_and_of_builders(device, rng):
    a = sample(rng, (4, 4), messy=False)
    agree("vstack", [a[0], a, a[1].tocsr()])
    agree("hstack", [a[0].tocsr(), a[1].tocsr()])
    agree("hstack", [a.todok(), a.tobsr((2, 2)), a.tolil(), a.todia()])


def test_results_share_no_memory_with_operands(device, rng):
    for name in ("csr_array", "coo_array"):
        want = sample(rng, (4, 4), name, messy=False)
        a = ours(want)
        one = sp.coo_array([[1.0]])
        for result in (sp.vstack([a]), sp.block_diag([a]), sp.triu(a, -9), sp.kron(a, one)):
            result.data[...] = 9
        for array in sp.find(a):
            array[...] = 0
        assert_same_storage(a, want)


@pytest.mark.parametrize("name", CLASS_NAMES)
def test_triangles_and_find(device, rng, name):
    a = sample(rng, (5, 7), name, fill=0.9, index=np.int64)
    for k, format in itertools.product((-9, -1, 2), RESULT_FORMATS):
        agree("tril", a, k, format)
        agree("triu", a, k, format)
    assert sp.tril(ours(a), 2**70).nnz == a.nnz
    for operand in (a, a.toarray(), a.todia()):
        agree("find", operand)
        agree("triu", operand)


@pytest.mark.parametrize("dtype", [None, np.float32, np.int16, np.complex64, bool])
@needs_scipy("1.15")
def test_random_values_are_scipys(device, dtype):
    for seed in ({"rng": 3}, {"random_state": 3}):
        agree("random", 9, 7, 0.3, "csr", dtype, **seed)
        agree("rand", 9, 7, 0.3, dtype=dtype, **seed)
        agree("random_array", (4, 3, 5), density=0.3, dtype=dtype, **seed)
    agree("random", 9, 7, 0.3, "coo", dtype, 3, np.arange)
    both_refuse("random", 9, 7, 1.5)
    both_refuse("random", 9, 7, rng=1, random_state=1)


@needs_numpy("2.2")
@needs_scipy("1.15")
def test_a_random_state_given_as_rng_drives_a_generator(device):
    got, want = (m.random(9, 7, 0.3, rng=np.random.RandomState(3)) for m in (sp, scipy.sparse))
    assert_same_storage(got, want)


@needs_scipy("1.15")
def test_random_follows_the_global_seed_and_takes_huge_shapes(device):
    drawn = []
    for module in (sp, scipy.sparse):
        np.random.seed(5)
        drawn.append(
            (module.rand(6, 6, 0.5), module.random_array((2**40,) * 2, density=1e-23, rng=1))
        )
    for got, want in zip(*drawn, strict=True):
        assert_same_storage(got, want)


@needs_scipy("1.17")
def test_axes(device):
    cube = scipy.sparse.random_array((2, 3, 4), density=0.5, rng=0)
    for a in (cube, cube.reshape(6, 4).tocsr(), cube.reshape(6, 4).todok()):
        for axis in (0, -1, 2, 5):
            (agree if axis <= a.ndim else both_refuse)("expand_dims", a, axis=axis)
            (agree if axis < a.ndim else both_refuse)("swapaxes", a, 0, axis)
        agree("permute_dims", a, None)
        for axes in ((1, 0), (-1, 0, 1)):
            (agree if len(axes) == a.ndim else both_refuse)("permute_dims", a, axes)
        both_refuse("permute_dims", a, (0, 0))
        assert_same(sp.matrix_transpose(ours(a)).tocoo(), scipy.sparse.swapaxes(a, -1, -2))
    agree("kron", cube, np.array([1, 0, 2]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_diagonals_and_blocks_stay_on_the_device(simulator, rng, dtype):
    a = ours(sample(rng, (300, 300), dtype=dtype, fill=0.01))
    x = a.sum(axis=1)
    with sp.strict(), sp.profile() as record:
        d = sp.diags(x)
        d @ a @ d.T, a - 2 * d, -sp.eye(300) + a, d @ x, d.diagonal(), sp.csr_array(d)
        sp.spdiags(x, 0, 300, 300, "csc"), sp.diags_array([x, x[1:]], offsets=[0, 1], format="coo")
        sp.kron(a, np.ones((2, 2), dtype)).tocsr(), sp.kronsum(a[:20, :20], a[:9, :9])
        sp.bmat([[a, d], [None, a]], "csr"), sp.triu(a, format="csc")
        sp.safely_cast_index_arrays(a, np.int16), sp.get_index_dtype(a.indices.astype(int), 0, True)
    assert record.bytes_to_host <= 64 * record.syncs
    assert record.bytes_to_host < x.nbytes


def test_wide_results_need_no_long_work_array(device):
    n = 10**9
    tracemalloc.start()
    try:
        a = sp.eye_array(2, n, k=n // 2, format="csr")
        results = sp.vstack([a, a]), sp.hstack([a, a, a]), sp.triu(a), sp.kron(a, a)
        found = sp.find(a)[1]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [result.nnz for result in results] == [4, 6, 2, 4]
    assert results[1].indices.get().max() == 2 * n + n // 2 + 1
    assert found.get().tolist() == [n // 2, n // 2 + 1]
    assert peak < 10**7


@needs_scipy("1.15")
def test_index_dtype_helpers(device, rng):
    small, large = np.array([1, 2]), np.array([2**31])
    for arrays, maxval, contents in itertools.product(
        [(), small, (small.astype(np.int16), large), [[1.0]]], [None, 2**31], [False, True]
    ):
        want = scipy.sparse.get_index_dtype(arrays, maxval, contents)
        assert sp.get_index_dtype(arrays, maxval, contents) is want
    wide = scipy.sparse.csr_array(([1.0], ([0], [300])), shape=(2, 400))
    for format in ("csr", "coo", "dia", "bsr"):
        a = wide.asformat(format)
        got, want = (
            m.safely_cast_index_arrays(x, np.int16) for m, x in ((sp, ours(a)), (scipy.sparse, a))
        )
        assert_same(tuple(got), tuple(want))
        assert got[0].dtype == np.int16
        with pytest.raises(ValueError, match="too large for a byte"):
            sp.safely_cast_index_arrays(ours(a), np.int8, "a byte")
    with pytest.raises(TypeError):
        sp.safely_cast_index_arrays(ours(wide).tolil())
