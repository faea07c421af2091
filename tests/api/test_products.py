import itertools

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from oracle import (
    BFLOAT16,
    CLASS_NAMES,
    FORMATS,
    SCIPY_DTYPES,
    assert_same,
    assert_same_storage,
    ours,
    real_matrices,
    sample,
    whole_values,
)

import npsparse as sp

# rtol, atol, and the bound that no entry may pass (with 32 ulp).
TOLERANCES = {
    np.dtype(np.float16): (2**-9, 2**-9, 0.1),
    BFLOAT16: (2**-6, 2**-6, 1.0),
    np.dtype(np.float32): (2**-10, 2**-16, 0.01),
    np.dtype(np.complex64): (2**-10, 2**-16, 0.01),
}
EPSILON = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-23, "complex64": 2**-23}


def sorted_product(a, b):
    product = a @ b
    product.sort_indices()
    return product


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize(("left", "right"), list(itertools.product(CLASS_NAMES, FORMATS)))
def test_every_pair_of_formats(device, rng, left, right, index):
    a, b = sample(rng, (9, 14), left, index=index), sample(rng, (14, 11), f"{right}_array")
    assert_same_storage(ours(a) @ ours(b), sorted_product(a, b))
    assert_same_storage(ours(a) @ b, sorted_product(a, b))


@pytest.mark.parametrize("dtype", SCIPY_DTYPES, ids=str)
@pytest.mark.parametrize("other", [None, np.int8, np.float32])
def test_dtypes_follow_scipy(device, rng, dtype, other):
    a = sample(rng, (8, 12), dtype=dtype)
    b = sample(rng, (12, 7), dtype=other or dtype)
    x = whole_values(rng, (12, 3), other or dtype)
    assert_same_storage(ours(a) @ ours(b), sorted_product(a, b))
    assert_same(ours(a) @ x, a @ x)
    assert_same(x.T @ ours(a).T, x.T @ a.T)


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_long_double(rng, dtype):
    a = sample(rng, (6, 6), dtype=dtype)
    assert_same_storage(sp.csr_array(a, device="cpu") @ a, sorted_product(a, a))


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize("tail", [(), (1,), (5,), (0,)])
@pytest.mark.parametrize("order", "CF")
def test_dense_operands(device, rng, name, tail, order):
    a = sample(rng, (7, 10), name)
    x = np.asarray(whole_values(rng, (10, *tail), float), order=order)
    y = np.asarray(whole_values(rng, (*tail, 7), float), order=order)
    for place in (np.asarray, sp.asarray):
        assert_same(ours(a) @ place(x), a @ x)
        assert_same(place(y) @ ours(a), y @ a)


@pytest.mark.parametrize(("m", "k", "n"), [(0, 6, 0), (4, 0, 3), (0, 2, 5), (5, 2, 0), (0, 0, 0)])
@pytest.mark.parametrize("name", CLASS_NAMES[::2])
def test_empty_shapes(device, rng, name, m, k, n):
    a, b = sample(rng, (m, k), name), sample(rng, (k, n))
    assert_same(ours(a) @ ours(b), a @ b)
    assert_same(ours(a) @ b.toarray(), a @ b.toarray())
    assert_same(a.toarray() @ ours(b), a.toarray() @ b)


def test_disjoint_patterns_and_empty_rows(device):
    a = sp.csr_array(np.array([[1.0, 0, 0], [0, 0, 0], [2, 0, 0]]))
    b = sp.csr_array(np.array([[0.0, 0], [3, 4], [5, 0]]))
    assert (a @ b).indptr.get().tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_cancellation(device, dtype):
    a = sp.csr_array(np.array([[1, 1], [1, 2]]).astype(dtype))
    b = sp.csr_array(np.array([[1, 3], [-1, 0]]).astype(dtype))
    assert (a @ b).data.get().tolist() == [3, -1, 3]
    kept = sp.ops.spgemm(a, b)
    assert kept.dtype == dtype
    assert kept.data.get().tolist() == [0, 3, -1, 3]
    assert kept.indices.get().tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_term_is_rounded_before_it_is_added(device, dtype):
    a = sp.csr_array(np.array([[0.1, -0.1]], dtype))
    assert (a @ abs(a).T).nnz == 0


@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float32, np.float64], ids=str)
def test_inf_and_nan_touch_only_stored_entries(device, dtype):
    nan, inf = np.nan, np.inf
    a = sp.csr_array(np.array([[nan, 0, 0], [0, inf, -inf], [0, 0, 2]], dtype))
    b = sp.csr_array(np.array([[3, 0, 0], [0, 1, 5], [0, 1, 0]], dtype))
    np.testing.assert_array_equal((a @ b).get().toarray(), [[nan, 0, 0], [0, nan, inf], [0, 2, 0]])
    y = b @ np.array([1, 2, nan], dtype)
    np.testing.assert_array_equal(y.get().astype(float), [3, nan, 2])


def assert_accurate(got, want, dtype):
    rtol, atol, worst = TOLERANCES[dtype]
    for part in (np.real, np.imag):
        error, size = abs(part(got) - part(want)), abs(part(want))
        assert np.mean(error[want != 0] <= atol + rtol * size[want != 0]) >= 0.99
        assert (error <= np.maximum(32 * EPSILON[dtype.name] * size, worst)).all()


def rounded_pair(rng, pattern, dtype):
    """Values in [-1, 1] on a pattern: our matrix in `dtype`, and the same numbers in double."""
    values = rng.uniform(-1, 1, pattern.nnz)
    if dtype.kind == "c":
        values = values + 1j * rng.uniform(-1, 1, pattern.nnz)
    parts = pattern.indices, pattern.indptr
    rounded = values.astype(dtype)
    exact = scipy.sparse.csr_array((rounded.astype(values.dtype), *parts), pattern.shape)
    return sp.csr_array((rounded, *parts), pattern.shape), exact


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_accuracy(device, rng, dtype):
    a, exact_a = rounded_pair(rng, sample(rng, (60, 300), messy=False), dtype)
    b, exact_b = rounded_pair(rng, sample(rng, (300, 50), messy=False), dtype)
    want = (exact_a @ exact_b).toarray()
    assert (a @ b).dtype == (a @ b.toarray()).dtype == dtype
    assert_accurate((a @ b).get().toarray(), want, dtype)
    assert_accurate((a @ b.toarray()).get().astype(want.dtype), want, dtype)
    assert_accurate((a.toarray() @ b).get().astype(want.dtype), want, dtype)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("columns", [250, 1_000_000])
def test_one_row_of_100_000_products(device, rng, dtype, columns):
    indices = np.concatenate([rng.choice(columns, 200, replace=False) for _ in range(500)])
    pattern = scipy.sparse.csr_array(
        (np.ones(100_000), indices, np.arange(0, 100_001, 200)), (500, columns)
    )
    a, exact_a = rounded_pair(rng, scipy.sparse.csr_array(np.ones((1, 500))), dtype)
    b, exact_b = rounded_pair(rng, pattern, dtype)
    got = sp.ops.spgemm(a, b).get()
    np.testing.assert_array_equal(got.indices, np.unique(indices))
    assert_accurate(got.toarray(), (exact_a @ exact_b).toarray(), dtype)


def reference_case(device, n, d, dtype):
    steps, rows = np.arange(d, dtype=np.int32), np.arange(n, dtype=np.int32)[:, None]
    indptr, ones = np.arange(0, n * d + 1, d, dtype=np.int32), np.ones(n * d, dtype)
    a = sp.csr_array((ones, ((rows + steps) % n).ravel(), indptr), (n, n), device=device)
    b = sp.csr_array((ones, ((rows + steps * d) % n).ravel(), indptr), (n, n), device=device)
    product = a @ b
    assert (product.dtype, product.nnz) == (dtype, n * d * d)
    want = rows + np.arange(d * d, dtype=np.int32)
    want[-d * d :] = np.sort(want[-d * d :] % n, axis=1)
    assert np.array_equal(product.indices.get(), want.ravel())
    assert np.array_equal(product.indptr.get(), np.arange(n + 1) * d * d)
    data = product.data.get()
    assert data[0] == 1
    words = data.view(f"u{data.itemsize}")
    assert words.min() == words.max()


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_reference_case_p01(device, dtype):
    reference_case(device, 19_717, 4, dtype)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize(("n", "d"), [(169_343, 7), (1_048_576, 8)], ids=["P-02", "P-03"])
def test_larger_reference_cases(n, d, dtype):
    reference_case("cpu", n, d, dtype)


def real_operands(path):
    a = scipy.sparse.csr_array(scipy.io.mmread(path))
    return a, a if a.shape[0] == a.shape[1] else a.T.tocsr()


@pytest.mark.parametrize("path", real_matrices())
def test_real_matrices_match_scipy(device, rng, path):
    a, b = (m.astype(bool).astype(np.float32) for m in real_operands(path))
    if device != "cpu" and np.diff(b.indptr)[a.indices].sum() > 5_000_000:
        pytest.skip("too many products for a simulator")
    for matrix in (a, b):
        matrix.data = (1 + rng.random(matrix.nnz) * 0.999).astype(np.float32)
    got, want = (ours(a) @ ours(b)).get(), sorted_product(a, b)
    assert np.array_equal(got.indptr, want.indptr)
    assert np.array_equal(got.indices, want.indices)
    # Not to the bit, since SciPy's aarch64 builds fuse multiply-adds.
    np.testing.assert_allclose(got.data, want.data, rtol=1e-5)


@pytest.mark.parametrize("path", real_matrices())
def test_spgemm_of_real_matrices_has_the_symbolic_pattern(path):
    a, b = real_operands(path)
    got = sp.ops.spgemm(sp.csr_array(a, device="cpu"), b).get()
    ones = [scipy.sparse.csr_array((np.ones(m.nnz), m.indices, m.indptr), m.shape) for m in (a, b)]
    want = sorted_product(*ones)
    assert np.array_equal(got.indptr, want.indptr)
    assert np.array_equal(got.indices, want.indices)


def test_a_product_brings_only_sizes_to_the_host(simulator, rng):
    a, b = ours(sample(rng, (300, 300), fill=0.05)), ours(sample(rng, (300, 300), "csc_array"))
    with sp.strict(), sp.profile() as record:
        a @ b
    assert 0 < record.bytes_to_host <= 4096
    assert {kernel.device for kernel in record.kernels} == {simulator}


def test_mismatched_shapes_name_both(device, rng):
    a = ours(sample(rng, (3, 4)))
    for other in (a, np.ones(3), np.ones((5, 2))):
        with pytest.raises(ValueError, match=r"dimension mismatch.*\(3, 4\)"):
            a @ other
    with pytest.raises(ValueError, match="dimension mismatch"):
        np.ones(4) @ a


def test_unsupported_operand_dtype(device, rng):
    with pytest.raises(TypeError, match="dtype <U1"):
        ours(sample(rng, (2, 2))) @ np.array(["a", "b"])


def test_a_result_too_large_for_memory(rng):
    n = 1_000_000
    column = sp.csr_array(np.ones((n, 1), np.float32), device="cpu")
    with pytest.raises(MemoryError, match=r"\d+ bytes"):
        column @ column.T.tocsr()
    assert (column.T @ column).toarray().tolist() == [[n]]
