"""The fused operators against dense NumPy."""

import numpy as np
import pytest
import scipy.sparse
from numpy.lib.stride_tricks import as_strided
from oracle import BFLOAT16, CLASS_NAMES, ours, sample, whole_values

import npsparse as sp
from npsparse import ops

REAL = [np.dtype(code) for code in "fde"] + [BFLOAT16]
COMPLEX = [np.dtype(code) for code in "FD"]
WHOLE = [np.dtype(code) for code in "?bBhHiIlL"]
NAN, INF = np.nan, np.inf


def is_half(dtype):
    return dtype in REAL[2:]


def cases(dtypes, seeds=1):
    """Yield a generator, a dtype and three lengths, some of them zero."""
    for seed, dtype in enumerate(dtypes * seeds):
        rng = np.random.default_rng(seed)
        lengths = rng.integers(1, 12, 3)
        if seed % 5 == 4:
            lengths[seed % 3] = 0
        yield rng, dtype, *map(int, lengths)


def messy(rng, shape, dtype):
    """Return our matrix of any class, its dense values, and where it stores any."""
    name, index = rng.choice(CLASS_NAMES), rng.choice([np.int32, np.int64])
    held = np.float32 if is_half(dtype) else dtype
    host = sample(rng, shape, name, held, rng.choice([0.2, 0.9]), index=index)
    matrix, stored = ours(host), np.zeros(shape, bool)
    matrix.data = host.data.astype(dtype)
    stored[host.tocoo().coords] = True
    return matrix, host.toarray(), stored


def assert_dense(got, want, dtype, ulps=0):
    got = sp.asnumpy(got)
    assert (type(got), got.shape, got.dtype) == (np.ndarray, want.shape, dtype)
    want = want.astype(dtype)
    if is_half(dtype):
        got, want = got.astype("f4"), want.astype("f4")
    if ulps and want.dtype.kind in "fc":
        eps = 2.0**-7 / ulps if is_half(dtype) else np.finfo(dtype).eps
        np.testing.assert_allclose(got, want, ulps * eps, np.finfo(want.dtype).tiny)
    else:
        np.testing.assert_array_equal(got, want)


def assert_entries(got, like, want, kept, dtype, ulps=0):
    assert type(got) is (sp.csr_array if isinstance(like, sp.sparray) else sp.csr_matrix)
    assert got.shape == want.shape
    assert got.indptr.tolist() == [0, *np.cumsum(kept.sum(axis=1))]
    assert got.indices.tolist() == kept.nonzero()[1].tolist()
    assert_dense(got.data, want[kept], dtype, ulps)


def largest(dense, candidates, k):
    kept = np.zeros_like(candidates)
    for row, values in enumerate(dense.tolist()):
        columns = candidates[row].nonzero()[0]
        kept[row, sorted(columns, key=lambda j, v=values: (v[j] == v[j], -v[j]))[:k]] = True
    return kept


def reduced(a, stored, x, reduce):
    rows = [values[kept, None] * x[kept] for values, kept in zip(a, stored, strict=True)]
    empty = np.zeros(x.shape[1], a.dtype)
    options = {"dtype": a.dtype} if reduce == "sum" else {}
    found = [getattr(row, reduce)(axis=0, **options) if len(row) else empty for row in rows]
    return np.array(found).reshape(len(a), x.shape[1])


def softmax(dense, stored):
    with np.errstate(invalid="ignore"):
        scores = np.where(stored, dense.astype(np.longdouble), -INF)
        powers = np.exp(scores - scores.max(axis=1, initial=-INF, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)


def floating(dtype):
    return np.dtype(float) if dtype in WHOLE else dtype


def rows_of(*rows, dtype=float):
    """A csr array whose rows store these values from the first column on."""
    indptr = np.cumsum([0, *map(len, rows)])
    indices = np.concatenate([np.arange(len(row)) for row in rows])
    return sp.csr_array((np.array([v for row in rows for v in row], dtype), indices, indptr))


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
def test_reducing_product(device, reduce):
    for rng, dtype, m, k, n in cases([*REAL, *COMPLEX, *WHOLE[:3], WHOLE[-2]]):
        A, a, stored = messy(rng, (m, k), dtype)
        x = whole_values(rng, (k, n), a.dtype)
        result = floating(dtype) if reduce == "mean" else dtype
        if result != dtype:
            a = a.astype(result)
        want, X = reduced(a, stored, x, reduce), x.astype(dtype, order=rng.choice(["C", "F"]))
        assert_dense(ops.matmul(A, X, reduce=reduce), want, result, 2)
        if n:
            assert_dense(ops.matmul(A, X[:, 0], reduce=reduce), want[:, 0], result, 2)


def test_sparse_products(device):
    for rng, dtype, m, k, n in cases([*REAL, *COMPLEX, *WHOLE]):
        (A, a, _), (B, b, _) = messy(rng, (m, k), dtype), messy(rng, (k, n), dtype)
        M, _, chosen = messy(rng, (m, n), rng.choice(WHOLE))
        want = (a @ b).astype(dtype).astype(a.dtype)
        assert_entries(ops.matmul(A, B), A, want, want != 0, dtype)
        assert_dense(ops.matmul(A, B, dense=True), want, dtype)
        for complement in (False, True):
            got = ops.masked_matmul(A, B, M, complement=complement)
            assert_entries(got, A, want, (want != 0) & (chosen != complement), dtype)
        if dtype.kind != "c":
            count, threshold = rng.integers(1, 5), rng.choice([None, -1.5, 1])
            candidates = (want != 0) & (want > (-INF if threshold is None else threshold))
            got = ops.topk_matmul(A, B, count, threshold=threshold)
            assert_entries(got, A, want, largest(want, candidates, count), dtype)


def test_topk(device):
    for rng, dtype, m, _, n in cases([*REAL, *WHOLE], 2):
        A, a, stored = messy(rng, (m, 7 * n), dtype)
        k, threshold = rng.choice([0, 1, 3, 20, 10**30]), rng.choice([None, None, -1.5, 0, 2.5])
        candidates = stored & (a > (-INF if threshold is None else threshold))
        assert_entries(ops.topk(A, k, threshold=threshold), A, a, largest(a, candidates, k), dtype)


def test_sddmm(device):
    for rng, dtype, m, k, n in cases([*REAL, *COMPLEX, WHOLE[5]], 2):
        P, _, stored = messy(rng, (m, n), rng.choice(WHOLE))
        x, y = whole_values(rng, (m, 2 * k), dtype), whole_values(rng, (k, n), dtype)
        X, Y = sp.asarray(x)[:, ::-2], y.copy(rng.choice(["C", "F"]))
        want = x[:, ::-2].astype(complex) @ y.astype(complex)
        want = want if dtype.kind == "c" else want.real
        assert_entries(ops.sddmm(P, X, Y), P, want, stored, floating(dtype))


def test_softmax_and_mean_var(device):
    for rng, dtype, m, n, _ in cases([*REAL, *WHOLE[:3]]):
        A, a, stored = messy(rng, (m + 2, n + 2), dtype)
        result = floating(dtype)
        assert_entries(ops.softmax(A), A, softmax(a, stored).astype(float), stored, result, 8)
        for axis, ddof in ((0, 0), (1, 1), (-2, 1)):
            mean, variance = ops.mean_var(A, axis, ddof=ddof)
            assert_dense(variance, a.var(axis, float, ddof=ddof), result, 16)
            assert (mean.dtype, mean.shape) == (result, variance.shape)
            want, tolerance = a.mean(axis, float), 0.02 if is_half(dtype) else 1e-6
            np.testing.assert_allclose(mean.get().astype(float), want, tolerance, tolerance)


def test_one_hub_row(device, rng):
    stored = rng.random((9, 3000)) < 0.002
    stored[4] = True
    a = np.where(stored, rng.normal(size=stored.shape), 0).astype("f4")
    A, x = sp.csr_array(a), rng.normal(size=(3000, 3)).astype("f4")
    for k in (5, 700):
        assert_entries(ops.topk(A, k), A, a, largest(a, stored, k), a.dtype)
    assert_entries(ops.softmax(A), A, softmax(a, stored), stored, a.dtype, 16)
    assert_dense(ops.mean_var(A, 1)[1], a.var(1, float), a.dtype, 16)
    assert_dense(ops.matmul(A, x, reduce="min"), reduced(a, stored, x, "min"), a.dtype)
    got = ops.sddmm(A, x[:9], x.T).toarray().get()
    np.testing.assert_allclose(got, x[:9] @ x.T * stored, atol=1e-5)


def test_long_products_have_the_bits_of_the_plain_one(device, rng):
    a, b, mask = (rng.normal(size=(60, 60)) * (rng.random((60, 60)) < 0.25) for _ in range(3))
    a[7], a[20:25] = rng.normal(size=60), 0
    A, B = sp.csr_array(a, dtype="f4"), sp.csr_array(b, dtype="f4")
    want = (A.get() @ B.get()).toarray()
    assert_dense(ops.matmul(A, B, dense=True), want, A.dtype)
    got = ops.masked_matmul(A, B, scipy.sparse.csr_array(mask))
    assert_entries(got, A, want, (want != 0) & (mask != 0), A.dtype)
    assert_entries(ops.topk_matmul(A, B, 3), A, want, largest(want, want != 0, 3), A.dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g"])
def test_nan_infinity_and_signed_zeros(device, dtype):
    if dtype == "g" and device != "cpu":
        pytest.skip("only cpu has long double")
    A = rows_of([1, NAN, INF, -NAN], [-0.0, 0, -INF], [], [-INF, -INF], [0, -INF], dtype=dtype)

    def columns(matrix):
        return [row.tolist() for row in np.split(matrix.indices.get(), matrix.indptr.get()[1:-1])]

    assert columns(ops.topk(A, 1)) == [[1], [0], [], [0], [0]]
    assert columns(ops.topk(A, 3)) == [[1, 2, 3], [0, 1, 2], [], [0, 1], [0, 1]]
    assert columns(ops.topk(A, 1, threshold=-INF)) == [[2], [0], [], [], [0]]
    assert columns(ops.topk(A, 4, threshold=-0.0)) == [[0, 2], [], [], [], []]
    identity = sp.eye_array(4, dtype=dtype)
    assert columns(ops.topk_matmul(A, identity, 1)) == [[1], [2], [], [0], [1]]
    assert columns(ops.topk_matmul(A, identity, 1, threshold=0)) == [[2], [], [], [], []]

    same = np.testing.assert_array_equal
    same(ops.softmax(A).data.get(), [NAN] * 4 + [0.5, 0.5, 0, NAN, NAN, 1, 0])
    same(ops.matmul(A, np.ones(4, dtype), reduce="max").get(), [NAN, 0, 0, -INF, 0])
    same(ops.matmul(A, np.ones(4, dtype), reduce="min").get(), [NAN, -INF, 0, -INF, -INF])
    mean, variance = ops.mean_var(A, 1)
    same([mean.get(), variance.get()], [[NAN, -INF, 0, -INF, -INF], [NAN, NAN, 0, NAN, NAN]])


def test_whole_numbers_are_compared_exactly(device):
    for dtype in (np.int8, np.uint32, np.int64, np.uint64):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        A = rows_of([high - 1, low, high, low + 1], dtype=dtype)
        assert ops.topk(A, 1).data.tolist() == [high]
        counts = {high - 1: 1, high: 0, high + 1: 0, INF: 0, low: 3, low - 1: 4, -INF: 4}
        assert {limit: ops.topk(A, 4, threshold=limit).nnz for limit in counts} == counts


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_softmax_over_the_whole_range(instruction_set, dtype):
    scores = np.linspace(1.2 * np.log(np.finfo(dtype).tiny), 0, 5001).astype(dtype)
    a = np.stack([scores, np.zeros_like(scores)], axis=1)
    stored = np.ones(a.shape, bool)
    A = rows_of(*a, dtype=dtype).to_device("cpu")
    assert_entries(ops.softmax(A), A, softmax(a, stored), stored, a.dtype, 3)


@pytest.mark.parametrize(("dtype", "offset"), [("f4", 1e6), ("f8", 1e15)])
def test_a_variance_far_from_zero_keeps_its_digits(device, rng, dtype, offset):
    noise = rng.integers(-4, 5, (300, 7)) / 4
    A = sp.csr_array((offset + noise).astype(dtype))
    for axis in (0, 1):
        np.testing.assert_allclose(ops.mean_var(A, axis)[1].get(), noise.var(axis), 1e-4)


def test_a_nearly_constant_column(device):
    a = np.full((3000, 2), 1234567.9, "f4")
    a[7, 1] += 0.125
    variance = ops.mean_var(sp.csr_array(a), 0)[1].get()
    np.testing.assert_allclose(variance, (a - a[0]).var(0, float), 1e-3)


def test_too_few_values_for_a_variance(device):
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert np.isnan(ops.mean_var(sp.csr_array((0, 2)), 0)[0].get()).tolist() == [True, True]
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        _, variance = ops.mean_var(rows_of([1, 2], [3, 3]), 1, ddof=2)
    np.testing.assert_array_equal(variance.get(), [INF, NAN])


@pytest.mark.parametrize("place", [np.asarray, sp.asarray])
def test_out_is_overwritten_in_any_layout(device, rng, place):
    (A, a, _), (B, b, _) = messy(rng, (5, 6), REAL[0]), messy(rng, (6, 4), REAL[0])
    for left, right in ((A.tocsr(), b), (A.tocsc(), b), (A, B), (a, B)):
        whole = place(np.full((10, 10), NAN, "f4"))
        for out in (whole.ravel()[:20].reshape(5, 4), whole[2:6, :5].T, whole[5:, 6:][::-1]):
            assert ops.matmul(left, right, out=out) is out
            np.testing.assert_array_equal(sp.asnumpy(out), a @ b)
        assert np.isnan(sp.asnumpy(whole)).sum() == 100 - 3 * 20


def test_a_bad_call_writes_nothing(device):
    A, x, out = (
        rows_of([1, 2], [3, 4]),
        sp.asarray(np.ones((2, 2))),
        sp.asarray(np.full((2, 2), 7.0)),
    )
    broken = A.copy()
    broken.indices[-1] = 2
    host, frozen = np.ones((2, 2)), np.ones((2, 2))
    frozen.flags.writeable = False
    for arguments, options, message in [
        ((A, np.ones((3, 2))), {}, "dimension mismatch"),
        ((A, np.ones((2, 3))), {}, "product's shape"),
        ((A.astype("f4"), A.astype("f4")), {}, "dtype float32"),
        ((A, x), {"reduce": "prod"}, "reduce must be"),
        ((A, A), {"reduce": "max"}, "dense B"),
        ((A, out.T), {}, "overlap"),
        ((A, x), {"out": A.data.reshape(2, 2)}, "overlap"),
        ((A.tocoo(), A), {"out": A.data.reshape(2, 2), "dense": True}, "overlap"),
        ((A, memoryview(host)), {"out": host}, "overlap"),
        ((A, x), {"out": as_strided(host, (2, 2), (0, 8))}, "overlap itself"),
        ((A, x), {"out": frozen}, "read-only"),
        ((A, x), {"out": A}, "dense array"),
        ((broken, x), {}, "out of range"),
        ((A, broken), {"dense": True}, "out of range"),
    ]:
        with pytest.raises(ValueError, match=message):
            ops.matmul(*arguments, **({"out": out} | options))
    assert (out.tolist(), A.data.tolist()) == ([[7, 7], [7, 7]], [1, 2, 3, 4])


def test_bad_arguments(device):
    A, x = sp.eye_array(3, format="csr"), np.ones((3, 3))
    for error, message, call in [
        (ValueError, "negative", lambda: ops.topk(A, -1)),
        (TypeError, "integer", lambda: ops.topk_matmul(A, A, 2.0)),
        (ValueError, "NaN", lambda: ops.topk(A, 1, threshold=NAN)),
        (TypeError, "real number", lambda: ops.topk(A, 1, threshold=[1])),
        (TypeError, "real values", lambda: ops.topk_matmul(A, 1j * A, 1)),
        (TypeError, "real values", lambda: ops.softmax(1j * A)),
        (TypeError, "must be sparse", lambda: ops.matmul(x, x)),
        (TypeError, "mask must be sparse", lambda: ops.masked_matmul(A, A, x)),
        (TypeError, "X must be a dense", lambda: ops.sddmm(A, A, x)),
        (ValueError, "mask must have", lambda: ops.masked_matmul(A, A, A[:2])),
        (ValueError, "pattern must have", lambda: ops.sddmm(A, x[:2], x)),
        (ValueError, "dimension mismatch", lambda: ops.sddmm(A, x, x[:2])),
        (ValueError, "two axes", lambda: ops.softmax(sp.coo_array(x[0]))),
        (TypeError, "k must be an integer", lambda: ops.topk(A, np.arange(2))),
        (TypeError, "axis must be an integer", lambda: ops.mean_var(A, None)),
        (ValueError, "axis out of", lambda: ops.mean_var(A, 2)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_results_share_nothing_and_operands_stay_as_they_were(device):
    A = sp.csr_array(([1.0, 2, 3], [1, 0, 1], [0, 3, 3]), (2, 2))
    for matrix in (A, rows_of([1, 2], [3])):
        before = matrix.get()
        for result in (
            ops.topk(matrix, 2),
            ops.softmax(matrix),
            ops.sddmm(matrix, np.ones((2, 1)), np.ones((1, 2))),
            ops.masked_matmul(matrix, matrix, matrix),
        ):
            result.data[:], result.indices[:], result.indptr[:] = 0, 0, 0
        for name in ("data", "indices", "indptr"):
            assert getattr(matrix, name).tolist() == getattr(before, name).tolist()


@pytest.mark.parametrize("dtype", [REAL[0], BFLOAT16, COMPLEX[1]], ids=str)
def test_large_dense_operands_in_any_layout(rng, dtype):
    whole, identity = whole_values(rng, (330, 270), dtype), sp.eye_array(330, dtype=dtype)
    for x in (whole.T, whole[:, 3:], whole[::2, ::2], whole[::-1], whole[1:, 5:].T):
        got = ops.matmul(identity.tocsr().to_device("cpu")[: len(x), : len(x)], x, reduce="max")
        assert_dense(got, x, dtype)
