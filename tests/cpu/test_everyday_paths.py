"""The conversions and passes that cpu has kernels of its own for, at sizes that take threads."""

import contextlib

import numpy as np
import pytest
import scipy.sparse

import npsparse as sp
from npsparse._primitives import host, structure
from npsparse._runtime.cpu import CPU

DTYPES = ["bool", "int16", "float32", "float64", "complex128"]


@pytest.fixture(autouse=True)
def three_threads(on_cpu):
    sp.set_num_threads(3)


def untidy(rng, shape, count, dtype="float64", index="int32"):
    """Unsorted, with duplicates, stored zeros and empty rows."""
    indptr = np.r_[0, np.sort(rng.integers(count + 1, size=shape[0] - 1)), count].astype(index)
    indices = rng.integers(shape[1], size=count).astype(index)
    data = rng.integers(-1, 3, count).astype(dtype)
    return scipy.sparse.csr_array((data, indices, indptr), shape=shape)


def assert_same_arrays(ours, theirs):
    ours = ours.get()
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(20_000, 19_000), (512, 30_000), (3, 2)])
def test_dia_to_compressed(rng, shape, dtype):
    offsets = [3, -700, 0, 1, 18_500, -1, 40_000]
    data = rng.integers(1, 5, (len(offsets), 18_900)).astype(dtype)
    data[rng.integers(len(offsets), size=30), rng.integers(data.shape[1], size=30)] = 0
    ours = sp.dia_array((data, offsets), shape=shape)
    theirs = scipy.sparse.dia_array((data, offsets), shape=shape).tocoo()
    theirs.eliminate_zeros()
    assert_same_arrays(ours.tocsr(), theirs.tocsr())
    assert_same_arrays(ours.tocsc(), theirs.tocsc())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("blocksize", [(2, 2), (1, 3), (5, 1), (600, 90)])
def test_csr_to_bsr(rng, blocksize, dtype):
    theirs = untidy(rng, (600, 90), 20_000, dtype, rng.choice(["int32", "int64"]))
    assert_same_arrays(sp.csr_array(theirs).tobsr(blocksize), theirs.tobsr(blocksize))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [0, 63, 64, 128, 70_001])
def test_dropping_and_counting_zeros(rng, count, dtype):
    theirs = untidy(rng, (300, 2000), count, dtype)
    theirs.data[64:400] = 1
    assert host.count_non_zeros(theirs.data) == np.count_nonzero(theirs.data)
    ours = sp.csr_array(theirs, copy=True)
    ours.eliminate_zeros()
    theirs.eliminate_zeros()
    assert_same_arrays(ours, theirs)


@pytest.mark.parametrize("dtype", DTYPES)
def test_stacking_and_adding_a_dense_array(rng, dtype):
    theirs, dense = untidy(rng, (300, 200), 50_000, dtype), rng.random((300, 200)).astype("f4")
    ours = sp.csr_array(theirs)
    assert_same_arrays(sp.vstack([ours, ours]), scipy.sparse.vstack([theirs, theirs]))
    for other in (dense, dense[0], dense > 0.5, np.asfortranarray(dense)):
        np.testing.assert_array_equal((other + ours).get(), other + theirs, strict=True)


def test_what_scipy_gets_is_copied_and_checked(rng):
    theirs = untidy(rng, (900, 50), 100_000)
    ours = sp.csr_array(theirs)
    assert_same_arrays(ours, theirs)
    theirs.indices[theirs.indptr[800]] = 50
    for call in (ours.get, lambda: ours.tobsr((2, 2))):
        with pytest.raises(ValueError, match="ind"):
            call()


@pytest.mark.parametrize("index", ["int32", "int64"])
def test_corrupt_arrays_never_crash(rng, index):
    extremes = [-1, 12, 41, np.iinfo(index).max, np.iinfo(index).min]
    for _ in range(200):
        matrix = untidy(rng, (8, 12), 40, index=index)
        arrays = matrix.indptr, matrix.indices, matrix.data
        victim = arrays[rng.integers(2)]
        victim[rng.integers(len(victim))] = extremes[rng.integers(len(extremes))]
        with contextlib.suppress(ValueError):
            assert host.csr_to_bsr(arrays, 12, 2, 3)[1].max(initial=0) < 4
        with contextlib.suppress(ValueError):
            host.add_to_dense(arrays, 12, np.zeros(8 * 12))
        with contextlib.suppress(ValueError):
            indptr, indices, _ = host.checked_copy(arrays, 12)
            found = structure.inspect(CPU, indptr, indices, 12)
            assert not found.bad_indptr
            assert not found.bad_index


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scaling_many_values_gives_numpys_bits_and_warnings(rng, dtype):
    theirs = untidy(rng, (300, 2000), 70_000, dtype)
    theirs.data *= rng.random(theirs.nnz)
    for factor in (0.1, -3, np.float32(1.7), np.float64(1.7), 0):
        assert_same_arrays(sp.csr_array(theirs) * factor, theirs * factor)
    theirs.data[-5] = np.finfo(dtype).max
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert (sp.csr_array(theirs) * 2.0).data[-5] == np.inf


@pytest.mark.parametrize("format", ["lil", "dok"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_element_loops_on_builders(rng, format, dtype):
    ours, theirs = (getattr(m, f"{format}_array")((5, 4), dtype=dtype) for m in (sp, scipy.sparse))
    for i, j, value in rng.integers(-2, 4, (150, 3)):
        for matrix in (ours, theirs):
            matrix[int(i), j] = float(value)
        got, want = ours[j, int(i)], theirs[j, int(i)]
        assert (type(got), got) == (type(want), want)
    assert_same_arrays(ours.tocsr(), scipy.sparse.csr_array(theirs.toarray()))
    np.testing.assert_array_equal(ours @ np.arange(4), theirs @ np.arange(4))


@pytest.mark.parametrize("index", ["int32", "int64"])
def test_one_flaw_is_found_wherever_it_is(rng, instruction_set, index):
    source = untidy(rng, (9000, 500), 70_000, index=index)
    source.sum_duplicates()
    indptr, indices = source.indptr.astype(index), source.indices.astype(index)
    is_start = np.isin(np.arange(source.nnz), indptr)
    assert structure.inspect(CPU, indptr, indices, 500)[3:] == (False, False, False)
    for p in [0, 1, source.nnz - 1, *rng.integers(source.nnz, size=40)]:
        for value in -1, 500, indices[p - 1], 0:
            edited = indices.copy()
            edited[p] = value
            steps = np.diff(edited)[~is_start[1:]]
            want = value in (-1, 500), (steps < 0).any(), (steps == 0).any()
            assert structure.inspect(CPU, indptr, edited, 500)[3:] == want
        edited = indptr.copy()
        edited[p % 8999 + 1] = rng.choice([-1, np.iinfo(index).min, np.iinfo(index).max])
        assert structure.inspect(CPU, edited, indices, 500).bad_indptr


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("count", [1, 31, 70_001])
def test_the_extreme_is_found_wherever_it_is(rng, instruction_set, dtype, count):
    for p in [0, count - 1, *rng.integers(count, size=4)]:
        for value, width in (np.nan, count), (np.inf, count), (0.5, count), (0.5, count + 1):
            for sign in 1, -1:
                dense = np.zeros((1, width), dtype)
                dense[0, :count] = sign * (1 + rng.random(count))
                dense[0, p] = sign * value
                A = sp.csr_array(dense)
                got = np.array([A.max(), A.min()])
                np.testing.assert_array_equal(got, [dense.max(), dense.min()], strict=True)


@pytest.mark.parametrize("dtype", ["bool", "float64", "complex128"])
@pytest.mark.parametrize("index", ["int32", "int64"])
def test_choosing_columns(rng, dtype, index):
    source = untidy(rng, (900, 700), 50_000, dtype, index)
    A = sp.csr_array(source, copy=True)
    order, repeats = rng.permutation(700), rng.integers(700, size=2000)
    keys = order, order[:90], rng.random(700) < 0.8, repeats[:200], repeats, order[:0]
    for key in keys:
        got, want = A[:, key].get(copy=False), source[:, key]
        assert not np.shares_memory(got.data, A.data)
        np.testing.assert_array_equal(got.indptr, want.indptr)
        np.testing.assert_array_equal(got.toarray(), want.toarray(), strict=True)
        assert_same_arrays(A.T[key].T, got)
    A.indices[40_000] = 700
    for key in keys:
        with pytest.raises(ValueError, match="out of range"):
            A[:, key]


def test_lookups_in_short_rows_check_just_those_rows(rng):
    source = untidy(rng, (6000, 30), 70_000)
    A, dense = sp.csr_array(source, copy=True), source.toarray()
    rows, columns = rng.integers(6000, size=9000), rng.integers(30, size=9000)
    np.testing.assert_array_equal(A[rows, columns], dense[rows, columns])
    lengths = np.diff(source.indptr)
    for length, value in (1, -1), (15, 30), (16, -(2**31)), (17, 2**31 - 1):
        row = 1 + np.flatnonzero(lengths[1:-1] == length)[0]
        A = sp.csr_array(source, copy=True)
        A.indices[source.indptr[row + 1] - 1] = value
        np.testing.assert_array_equal(A[[row - 1, row + 1], [2, 2]], dense[[row - 1, row + 1], 2])
        with pytest.raises(ValueError, match="out of range"):
            A[[row], [2]]
