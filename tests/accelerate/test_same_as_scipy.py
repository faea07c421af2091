"""Each covered operation gives what SciPy gives, and leaves its operands as SciPy leaves them."""

import copy
import warnings

import numpy as np
import pytest
import scipy.sparse as ss
from installed import has_scipy

import npsparse as sp
from npsparse._accelerate.seams import SEAMS


def described(value):
    if isinstance(value, (np.ndarray, np.generic)):
        flags = value.flags
        layout = flags.c_contiguous, flags.f_contiguous, flags.writeable
        # As bytes, for the sign of zero. A NaN's payload is nobody's promise.
        bits = np.where(value != value, 7, value).astype(value.dtype).tobytes()
        return type(value), value.dtype, value.shape, layout, bits
    if isinstance(value, (tuple, list)):
        return list(map(described, value))
    if not ss.issparse(value):
        return value
    state = dict(vars(value))
    if "indptr" in state and value.ndim == 2:
        rows = np.repeat(np.arange(len(value.indptr) - 1), np.diff(value.indptr))
        keys = value.data.reshape(len(rows), -1)[:, 0] if len(rows) else rows
        order = np.lexsort((keys, value.indices, rows))
        state.update(indices=value.indices[order], data=value.data[order])
    return type(value), {name: described(each) for name, each in state.items()}


def outcome(operation, operands):
    operands = copy.deepcopy(operands)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = operation(*operands)
        except Exception as error:
            result = type(error), str(error)
    said = [(each.category, str(each.message), each.filename, each.lineno) for each in caught]
    return described([result, operands]), said


def compare(operation, *operands):
    """Return the report of the accelerated run."""
    expected = outcome(operation, operands)
    with sp.accelerate() as report:
        assert outcome(operation, operands) == expected
    return report


def matrix(rng, shape, entries, dtype="f8", index="i4", cls=ss.csr_array, canonical=True):
    """Values are small and whole, so that sums are exact and many cancel."""
    major, minor = shape if "csr" in cls.__name__ else shape[::-1]
    indptr = np.r_[0, np.sort(rng.integers(entries + 1, size=major - 1)), entries]
    data = rng.integers(-2, 3, entries) + (1j * rng.integers(2, size=entries) * (dtype[0] == "c"))
    data = data.astype(dtype) if dtype[0] == "c" else data.real.astype(int).astype(dtype)
    arrays = data, rng.integers(minor, size=entries).astype(index), indptr.astype(index)
    made = cls(arrays, shape=shape)
    if canonical:
        made.sum_duplicates()
    return made.copy()


def ramp(A, *shape):
    return (np.arange(np.prod(shape)).reshape(shape) % 5).astype(A.dtype)


def picks(length):
    return np.random.default_rng(1).integers(-length, length, length)


def bands(A, offsets, length):
    return ss.dia_array((ramp(A, len(offsets), length), offsets), shape=A.shape)


def in_place(method):
    def edit(A, B):
        indptr, indices, data = A.indptr, A.indices, A.data
        getattr(A, method)()
        # The values past the end depend on the order of duplicates, which is unspecified.
        tail = data[A.nnz :] if method == "eliminate_zeros" else None
        return indptr, indices, tail, np.shares_memory(data, A.data)

    return edit


def coo_summed(A, B):
    C = A.tocoo()
    C.sum_duplicates()
    return C


# By their name in the report. A and B have one shape, whose sides are multiples of 6.
OPERATIONS = {
    "sparse @ vector": [
        lambda A, B: A @ ramp(B, A.shape[1]),
        lambda A, B: ramp(B, 2 * A.shape[0])[::2] @ A,
        lambda A, B: A @ ramp(B, A.shape[1], 1),
        lambda A, B: A.tocoo() @ ramp(B, A.shape[1]),
        lambda A, B: A.tobsr((2, 3)) @ ramp(B, A.shape[1]),
        lambda A, B: A.tobsr((1, 1)) @ ramp(B, A.shape[1]),
        lambda A, B: bands(A, [2, -1, 10**6], A.shape[1] - 1) @ ramp(B, A.shape[1]),
    ],
    "sparse @ dense": [
        lambda A, B: A @ ramp(B, A.shape[1], 3),
        lambda A, B: A @ ramp(B, A.shape[1], 0),
        lambda A, B: ramp(B, 5, A.shape[0]) @ A,
        lambda A, B: A @ np.asmatrix(ramp(B, A.shape[1], 3)),
        lambda A, B: A.tobsr((3, 2)) @ ramp(B, A.shape[1], 4),
        lambda A, B: [M @ ramp(B, 17, A.shape[1]).T for M in (A, A.tocoo())],
        lambda A, B: bands(A, [0, -3], A.shape[1] + 2) @ ramp(B, A.shape[1], 3),
    ],
    "sparse @ sparse": [
        lambda A, B: A @ B.T,
        lambda A, B: A.tocoo() @ B.T.tocoo(),
        lambda A, B: A.tobsr((2, 3)) @ B.T.tobsr((3, 2)),
        lambda A, B: A.tobsr((3, 3)) @ B.T.tobsr((3, 3)),
        lambda A, B: A.tobsr((2, 1)) @ B.T.tocsr(),
        lambda A, B: A.tobsr((1, 1)) @ B.T.tobsr((1, 1)),
        lambda A, B: bands(A, [1, -2, 0], A.shape[1] - 1) @ bands(B.T, [3, -1], A.shape[0] + 1),
    ],
    "elementwise": [
        lambda A, B: (A + B, A - B, A.multiply(B), A + A, A - A),
        lambda A, B: (A + B.tocoo(), A != B, A < B, A > B, A.maximum(B), A.minimum(B)),
        lambda A, B: A.tobsr((1, 1)) - B,
    ],
    "csr to csc": [lambda A, B: A.tocsr().tocsc()],
    "csc to csr": [lambda A, B: A.tocsc().tocsr()],
    "coo to csr or csc": [lambda A, B: (A.tocoo().tocsr(), type(A)(A.tocoo().T))],
    "sort_indices": [in_place("sort_indices"), in_place("sum_duplicates")],
    "coo sum_duplicates": [coo_summed],
    "eliminate_zeros": [in_place("eliminate_zeros")],
    "select by array": [
        lambda A, B: (A[picks(A.shape[0])], A[:, picks(A.shape[1])], A[:, ::-2]),
        lambda A, B: A[picks(A.shape[0]) > 0][:, [3, 1]],
    ],
    "select by slice": [lambda A, B: (A[1:-1], A[:, 2:5], A[3:, :-1], A[4:2], A[2, 3])],
    "stack": [
        lambda A, B: (ss.vstack([A, B, A[:0]]), ss.hstack([A, B[:, :0], B])),
        lambda A, B: ss.bmat([[A, B], [B, A]]),
    ],
    "sum, max or min": [
        lambda A, B: [A.sum(axis) for axis in (0, 1)],
        lambda A, B: (A.sum(0), A.sum(1), A.max(0), A.min(1), A.nanmax(1)),
    ],
    "argmax or argmin": [lambda A, B: (A.argmax(1), A.argmin(axis=0), A.argmax(axis=-2))],
    "getnnz": [lambda A, B: [ss.csr_matrix(A).getnnz(axis) for axis in (0, 1, None)]],
}
COVERED = sorted({seam.operation for seam in SEAMS if seam.ours})
CLASSES = ss.csr_array, ss.csc_array, ss.csr_matrix, ss.csc_matrix
DTYPES = "f8", "f4", "c16", "c8", "i8", "i4", "i1", "u2", "u8", "?"


@pytest.mark.parametrize("name", COVERED)
def test_small_operands_of_every_kind(name, any_size, rng):
    taken = 0
    for turn in range(20):
        cls, shape = CLASSES[turn % 4], 6 * rng.integers(1, 4, 2)
        A, B = (
            matrix(rng, shape, rng.choice([0, 3, 60, 60, 400]), dtype, index, cls, rng.integers(2))
            for dtype, index in [
                (DTYPES[turn % 10], rng.choice(["i4", "i8"])),
                (DTYPES[turn] if turn < 10 else rng.choice(DTYPES[:6]), rng.choice(["i4", "i8"])),
            ]
        )
        taken += sum(compare(each, A, B).accelerated[name] for each in OPERATIONS[name])
    assert taken >= 4


@pytest.mark.parametrize("name", COVERED)
def test_operands_that_threads_share(name, any_size, rng):
    canonical = name not in ("sort_indices", "coo sum_duplicates")
    shape = (600, 60_000) if name in ("sparse @ sparse", "argmax or argmin") else (12_000, 600)
    A, B = (matrix(rng, shape, n, canonical=canonical) for n in (90_000, 20_000))
    operations = OPERATIONS[name] if name != "argmax or argmin" else [lambda A, B: A.argmax(1)]
    assert sum(compare(each, A, B).accelerated[name] for each in operations)


@pytest.mark.parametrize("name", COVERED)
def test_infinities_nans_and_their_warnings(name, any_size, rng):
    A, B = (matrix(rng, (12, 18), 150, canonical=False) for _ in range(2))
    A.data[::7], A.data[3::11], B.data[::13] = np.inf, -np.inf, np.nan
    for each in OPERATIONS[name]:
        compare(each, A, B)


@pytest.mark.parametrize("name", COVERED)
def test_odd_operands_go_to_scipy(name, any_size, rng):
    A, B = matrix(rng, (6, 12), 30), matrix(rng, (6, 12), 30)
    odd = [A.copy() for _ in range(3)]
    odd[0].data = A.data.astype(">f8")
    odd[1].indices = A.indices.astype(np.int64)
    odd[2].data = A.data.astype(np.float16)
    for operand in odd:
        for each in OPERATIONS[name]:
            compare(each, operand, B)


@pytest.mark.parametrize(
    "operation",
    [
        lambda A: A @ np.ones(5),
        lambda A: A @ np.ones(12, object),
        lambda A: A @ A,
        lambda A: A + A.T,
        lambda A: A[[6]],
        lambda A: A[:, [-13]],
        lambda A: A.argmax(2),
        lambda A: A.argmax(0, np.ones(12)),
        lambda A: A.tocsc(nonsense=1),
        lambda A: ss.vstack([A, A.T.tocsr()]),
        lambda A: ss.hstack([A, A.T.tocsr()]),
        lambda A: ss._construct._stack_along_minor_axis([], 0),
        lambda A: (A @ A.T.todok(), A @ A.T.tolil(), A + A.todok(), A / A, A >= A),
        lambda A: A[:1].tocoo() @ np.ones(12),
    ],
)
def test_errors_and_corners_are_scipys(operation, any_size, rng):
    compare(operation, matrix(rng, (6, 12), 30))


@pytest.mark.skipif(not has_scipy("1.15"), reason="indexing with one axis came in SciPy 1.15")
def test_arrays_of_one_axis(any_size, rng):
    A = matrix(rng, (6, 12), 50)
    compare(lambda v: (v @ v, A @ v, v @ A.T, v + v, v[2:7], v.sum(0), ss.vstack([v, v])), A[1])


@pytest.mark.parametrize("method", ["sort_indices", "sum_duplicates", "eliminate_zeros"])
def test_arrays_that_cannot_be_edited_as_they_lie(method, any_size, rng):
    def read_only(A):
        A.data.flags.writeable = False

    def strided(A):
        A.data = np.repeat(A.data, 2)[::2]

    def one_array_twice(A):
        A.data = A.indices

    A = matrix(rng, (6, 12), 50, canonical=False)
    for spoil in (read_only, strided, one_array_twice):
        report = compare(lambda A, spoil=spoil: (spoil(A), getattr(A, method)()), A)
        assert not report.accelerated


@pytest.mark.parametrize("dtype", ["f8", "f4", "i1", "c8"])
@pytest.mark.parametrize("share", [0.4, 0.999])
def test_huge_and_empty_rows_with_many_zeros(share, dtype, any_size, rng):
    A = matrix(rng, (3, 50_000), 200_000, dtype)
    A.resize(70_000, 50_000)
    A.data[:] = rng.random(A.nnz) >= share
    A.data[:20_000] = 1
    assert compare(in_place("eliminate_zeros"), A, None).accelerated
    assert compare(lambda A: (A[:, 7:], A[:, 9:300], A[1:, :20_000]), A).accelerated


@pytest.mark.parametrize(
    "operation",
    [
        lambda A: A @ np.ones(12),
        lambda A: A.T @ np.ones((6, 3)),
        lambda A: A.T @ A,
        lambda A: A + A,
        lambda A: A.tocsc(),
        lambda A: A[:, [1, 2]],
        lambda A: A.tobsr((1, 1)) @ ss.bsr_array(np.ones((12, 2)), blocksize=(1, 2)),
    ],
)
def test_an_index_outside_the_shape_raises(operation, any_size, rng):
    A = matrix(rng, (6, 12), 50)
    A.indices[0] = 10**9
    with sp.accelerate(), pytest.raises(ValueError, match=r"ind(ex|ices)"):
        operation(A)


def test_such_an_index_is_no_error_where_scipy_does_not_follow_it(any_size, rng):
    A = matrix(rng, (6, 12), 50, cls=ss.csr_matrix)
    A.indices[-1] = 15
    compare(lambda A: (A + A, A[1:, 1:], A[[5, 0]], A.getnnz(0), A.eliminate_zeros()), A)
