import importlib
import os

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

import npsparse as sp

# In CI a missing PyTorch must not turn into a green run.
torch = (importlib.import_module if os.environ.get("CI") else pytest.importorskip)("torch")

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta|implicitly disabled)")

LAYOUTS = {"coo": torch.sparse_coo, "csr": torch.sparse_csr, "csc": torch.sparse_csc}
DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64]


def dense(rows, columns, dtype=torch.float64, seed=0):
    """Small whole numbers, whose products every dtype holds exactly."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 4, (rows, columns)) * (rng.random((rows, columns)) < 0.4)
    return torch.tensor(values * (1 + 2j) if dtype.is_complex else values).to(dtype)


def sparse(rows, columns, format="coo", dtype=torch.float64, seed=0):
    return dense(rows, columns, dtype, seed).to_sparse(layout=LAYOUTS[format])


def uncoalesced(rows, columns, seed):
    rng = np.random.default_rng(seed)
    places = torch.tensor(np.array([rng.integers(n, size=40) for n in (rows, columns)]))
    values = torch.tensor(rng.integers(-3, 4, 40), dtype=torch.float64)
    return torch.sparse_coo_tensor(places, values, (rows, columns))


def values_of(tensor):
    return tensor.to(torch.complex128).to_dense()


def assert_valid(tensor):
    if tensor.layout == torch.sparse_coo:
        parts = tensor._indices(), tensor._values(), tensor.shape, tensor.is_coalesced()
        torch._validate_sparse_coo_tensor_args(*parts)
    else:
        rows = tensor if tensor.layout == torch.sparse_csr else tensor.t()
        parts = rows.crow_indices(), rows.col_indices(), rows.values(), rows.shape
        torch._validate_sparse_csr_tensor_args(*parts)


@pytest.fixture(autouse=True)
def restored():
    yield
    sp.torch.unregister()


def ours(call, *arguments, **keywords):
    """Return the result of `call` while registered, having seen that our product ran."""
    sp.torch.register(cpu=True)
    with sp.profile() as record:
        result = call(*arguments, **keywords)
    sp.torch.unregister()
    assert any("spgemm" in kernel.name for kernel in record.kernels)
    assert {kernel.device for kernel in record.kernels} == {sp.get_device()}
    return result


@pytest.mark.parametrize("format", LAYOUTS)
@pytest.mark.parametrize("dtype", [*DTYPES, torch.int64, torch.bool], ids=str)
def test_a_sparse_tensor_makes_the_round_trip(device, format, dtype):
    tensor = sparse(5, 7, format, dtype)
    matrix = sp.torch.from_torch(tensor)
    assert (type(matrix), matrix.device) == (getattr(sp, f"{format}_array"), device)
    np.testing.assert_array_equal(matrix.get().toarray(), values_of(tensor).numpy())
    back = sp.torch.to_torch(matrix)
    assert_valid(back)
    assert (back.layout, back.dtype) == (tensor.layout, dtype)
    assert torch.equal(values_of(back), values_of(tensor))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_dense_tensor_makes_the_round_trip(device, dtype):
    whole = dense(4, 6, dtype)
    for tensor in (whole, whole.T, whole[::2, 1:], whole.conj(), whole[:0], whole[1, 1]):
        array = sp.torch.from_torch(tensor)
        assert array.device == device
        assert torch.equal(sp.torch.to_torch(array), tensor)


def test_arrays_that_pytorch_cannot_share_are_copied():
    values = np.arange(6.0)
    for array in (values[::-1], np.broadcast_to(values, (2, 6)), values.astype(">f8")):
        assert sp.torch.to_torch(array).tolist() == array.tolist()


@pytest.mark.parametrize("format", LAYOUTS)
def test_memory_is_shared_on_cpu(format):
    tensor = sparse(5, 7, format)
    matrix = sp.torch.from_torch(tensor, device="cpu")
    back = sp.torch.to_torch(matrix)
    matrix.data[0] = 42
    assert tensor.values()[0] == back.values()[0] == 42
    array = sp.torch.from_torch(whole := dense(2, 2, torch.bfloat16), device="cpu")
    assert sp.torch.to_torch(array).data_ptr() == whole.data_ptr()


def test_an_edit_of_shared_indices_is_seen():
    matrix = sp.csr_array(np.ones((2, 2)), device="cpu")
    sp.torch.to_torch(matrix).col_indices()[0] = 1
    assert not matrix.has_canonical_format


def test_other_matrices_become_valid_tensors(device):
    untidy = sp.csr_matrix(([1.0, 2, 3], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    cube = sp.coo_array(np.arange(8.0).reshape(2, 2, 2))
    others = sp.csr_array([0, 1.0]), sp.eye(3), sp.csr_array((0, 3)), scipy.sparse.eye(2)
    for matrix in (untidy, untidy.tocoo(), cube, *others):
        tensor = sp.torch.to_torch(matrix)
        assert_valid(tensor)
        assert tensor.to_dense().tolist() == matrix.toarray().tolist()
    assert untidy.indices.tolist() == [2, 0, 2]


def test_what_cannot_be_converted_is_refused():
    hybrid, batch = torch.ones(2, 2).to_sparse(1), torch.ones(2, 2, 2).to_sparse_csr()
    outside = torch.sparse_coo_tensor([[0], [5]], [1.0], (2, 2), check_invariants=False)
    for tensor in (hybrid, batch, torch.ones(2, 2).to_sparse_bsr((1, 1)), outside):
        with pytest.raises(ValueError):
            sp.torch.from_torch(tensor)
    for other in (np.ones(2), torch.ones(2).to(torch.float8_e5m2)):
        with pytest.raises(TypeError):
            sp.torch.from_torch(other)
    with pytest.raises(TypeError, match="PyTorch cannot hold"):
        sp.torch.to_torch(np.array(["a"]))


def test_bfloat16_crosses_dlpack_without_a_copy():
    array = sp.asarray(np.ones(3, ml_dtypes.bfloat16), device="cpu")
    tensor = torch.from_dlpack(array)
    tensor[0] = 5
    assert (tensor.dtype, array[0]) == (torch.bfloat16, 5)


def test_pytorch_is_told_to_get_a_simulators_array(simulator):
    with pytest.raises(BufferError, match=r"\.get\(\)"):
        torch.from_dlpack(sp.asarray([1.0]))


@pytest.mark.parametrize("format", ["coo", "csr"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("multiply", [torch.sparse.mm, torch.mm], ids=["sparse.mm", "mm"])
def test_the_product_is_ours_and_right(device, multiply, format, dtype):
    a, b = sparse(6, 8, format, dtype), sparse(8, 5, format, dtype, seed=1)
    result = ours(multiply, a, b)
    assert_valid(result)
    assert (result.layout, result.dtype) == (a.layout, dtype)
    assert result.is_coalesced() if format == "coo" else result.col_indices().dtype == torch.int64
    assert torch.equal(values_of(result), values_of(a) @ values_of(b))


def test_uncoalesced_operands_give_pytorchs_own_entries(device):
    a, b = uncoalesced(6, 5, 0), uncoalesced(5, 7, 1)
    expected, result = torch.sparse.mm(a, b).coalesce(), ours(torch.sparse.mm, a, b)
    assert torch.equal(result.indices(), expected.indices())
    assert torch.equal(result.values(), expected.values())
    assert (a.is_coalesced(), a._nnz()) == (False, 40)


@pytest.mark.parametrize("format", ["coo", "csr"])
def test_entries_that_cancel_are_kept(device, format):
    a, b = (torch.tensor(x).to_sparse(layout=LAYOUTS[format]) for x in ([[1.0, -1]], [[1.0], [1]]))
    assert ours(torch.sparse.mm, a, b).values().tolist() == [0]


@pytest.mark.parametrize("format", ["coo", "csr"])
@pytest.mark.parametrize(("m", "k", "n"), [(0, 3, 2), (2, 0, 3), (3, 2, 0)])
def test_empty_operands(device, format, m, k, n):
    sp.torch.register(cpu=True)
    result = torch.sparse.mm(sparse(m, k, format), sparse(k, n, format))
    assert (result.shape, result._nnz(), result.layout) == ((m, n), 0, LAYOUTS[format])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.complex64], ids=str)
@pytest.mark.parametrize(("beta", "alpha"), [(1, 1), (0, 2), (-2, 0.5), (3, 0)])
def test_addmm_scales_and_adds(device, dtype, beta, alpha):
    c, a, b = (sparse(6, 6, "csr", dtype, seed) for seed in range(3))
    expected = beta * values_of(c) + alpha * values_of(a) @ values_of(b)
    if beta == 0:
        c.values()[0] = torch.nan
    result = ours(torch.addmm, c, a, b, beta=beta, alpha=alpha)
    assert_valid(result)
    assert result.dtype == dtype
    assert torch.equal(values_of(result), expected)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)
def test_gradients_are_pytorchs_own(device, dtype):
    def gradients():
        a, b = uncoalesced(6, 5, 0).to(dtype), sparse(5, 7, dtype=dtype)
        product = torch.sparse.mm(a.requires_grad_(), b.requires_grad_())
        return torch.autograd.grad(product.to_dense(), (a, b), dense(6, 7, dtype, seed=2))

    for result, expected in zip(ours(gradients), gradients(), strict=True):
        assert torch.equal(result.to_dense(), expected.to_dense())


def test_tiny_products_reach_the_original_kernel():
    a, x = sparse(4, 4, "csr"), dense(4, 4, seed=1)
    calls = [lambda: a @ x, lambda: x @ a, lambda: torch.addmm(x, a, x, beta=2, alpha=3)]
    expected = [call() for call in calls]
    sp.torch.register(cpu=True)
    with sp.profile() as record:
        assert all(map(torch.equal, [call() for call in calls], expected))
    assert not record.kernels


@pytest.mark.parametrize("format", ["coo", "csr"])
def test_bad_operands_raise_as_in_pytorch(format):
    a = sparse(3, 4, format)
    for b in (sparse(3, 4, format), sparse(4, 3, format, torch.float32)):
        with pytest.raises(RuntimeError) as expected:
            torch.sparse.mm(a, b)
        sp.torch.register(cpu=True)
        with pytest.raises(expected.type) as raised:
            torch.sparse.mm(a, b)
        sp.torch.unregister()
        if hasattr(torch.library, "get_kernel"):  # else the words may be ours
            assert str(raised.value).splitlines()[0] == str(expected.value).splitlines()[0]


def test_an_index_out_of_range_raises(device):
    a = torch.sparse_coo_tensor([[0], [2**32]], [1.0], (2, 2), check_invariants=False)
    sp.torch.register(cpu=True)
    with pytest.raises(RuntimeError, match="out of range"):
        torch.sparse.mm(a, a)


@pytest.mark.filterwarnings("error:.*verrid")
def test_registering_is_repeatable_and_undone():
    def state():
        has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
        with sp.profile() as record:
            torch.sparse.mm(sparse(3, 3), sparse(3, 3))
        on_npu = has_kernel("aten::_sparse_sparse_matmul", "SparsePrivateUse1")
        assert on_npu == has_kernel("aten::addmm", "SparseCsrPrivateUse1")
        return on_npu, bool(record.kernels)

    sp.torch.register()
    assert state() == (True, False)
    for _ in range(2):
        sp.torch.register(cpu=True)
        assert state() == (True, True)
    for _ in range(2):
        sp.torch.unregister()
        assert state() == (False, False)


@pytest.mark.parametrize("format", ["coo", "csr"])
def test_a_product_can_grow_in_place(format):
    a, ones = sparse(6, 6, format), torch.ones(6, 6, dtype=torch.float64)
    result = ours(torch.sparse.mm, a, a)
    result += ones.to_sparse(layout=LAYOUTS[format])
    assert torch.equal(result.to_dense(), a.to_dense() @ a.to_dense() + ones)


def test_a_pytorch_that_cannot_fetch_its_kernels_still_has_them(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel", raising=False)
    test_tiny_products_reach_the_original_kernel()
    a = sparse(3, 4, "csr")
    assert torch.equal(ours(torch.mm, a, sparse(4, 2, "csr")).to_dense(), a @ dense(4, 2))
    sp.torch.register(cpu=True)
    for operand in (a, a.to_sparse_coo()):
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            torch.sparse.mm(operand, operand)
