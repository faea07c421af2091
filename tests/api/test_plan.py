import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp


@pytest.fixture
def operands(rng):
    def make(shape):
        return scipy.sparse.csr_array(rng.integers(-1, 2, shape) * (rng.random(shape) < 0.3) * 1.0)

    return make((20, 30)), make((30, 25))


def assert_same(got, want):
    for name in "indptr", "indices", "data":
        assert_array_equal(getattr(got.get(), name), getattr(want.get(), name), strict=True)


def test_sizes_are_known_before_any_result(device, operands):
    a, b = operands
    plan = sp.ops.SpGEMMPlan(sp.csr_array(a), sp.csr_array(b))
    symbolic = abs(a) @ abs(b)
    assert (plan.num_products, plan.nnz) == (symbolic.sum(), symbolic.nnz)
    assert plan.nnz > (a @ b).nnz
    assert plan.workspace_bytes == sum(m.indptr.nbytes + m.indices.nbytes for m in (a, b, symbolic))


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.coo_array])
def test_new_values_and_dtypes_on_the_same_pattern(device, operands, rng, kind):
    a, b = map(kind, operands)
    plan = sp.ops.SpGEMMPlan(a, b)
    assert_same(plan.compute(a, b), sp.ops.spgemm(a, b))
    for dtype in np.float32, np.complex64, np.int32, np.float16:
        a = a.astype(np.complex128).real.astype(dtype)
        a.data[:] = rng.integers(1, 9, a.nnz)
        result = plan.compute(a, b)
        assert_same(result, sp.ops.spgemm(a, b))
        assert type(result) is type(a.tocsr()) and result.device == device


def test_scipy_operands_go_to_the_plans_device(device, operands):
    plan = sp.ops.SpGEMMPlan(*operands)
    with sp.use_device("cpu"):
        assert plan.compute(*operands).device == device


def test_the_index_dtype_is_not_part_of_the_pattern(device, operands):
    a, b = map(sp.csr_array, operands)
    plan = sp.ops.SpGEMMPlan(a, b)
    want = plan.compute(a, b)
    a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.int64)
    assert_same(plan.compute(a, b), want)


def test_another_pattern_raises(device, operands):
    a, b = map(sp.csr_array, operands)
    plan = sp.ops.SpGEMMPlan(a, b)
    with pytest.raises(ValueError, match="plan is for shapes"):
        plan.compute(a[:10], b)
    with pytest.raises(ValueError, match="A does not have the pattern"):
        plan.compute(sp.csr_array(a.shape), b)
    b.indices[-1] = (b.indices[-1] + 1) % 25
    with pytest.raises(ValueError, match="B does not have the pattern"):
        plan.compute(a, b)


def with_new_indptr(matrix):
    matrix.indptr = matrix.get().indptr
    return matrix


@pytest.mark.parametrize(
    "holder",
    [lambda c: c, lambda c: c.T, lambda c: c.get(copy=False), sp.csr_matrix, with_new_indptr],
)
def test_editing_a_result_changes_no_other(device, operands, holder):
    a, b = map(sp.csr_array, operands)
    plan = sp.ops.SpGEMMPlan(a, b)
    first = holder(plan.compute(a, b))
    first.indices[:] = 0
    first.indptr[1:-1] = 0
    assert_same(plan.compute(a, b), sp.ops.spgemm(a, b))


@pytest.mark.parametrize("shape", [(0, 3, 4), (3, 0, 4), (3, 4, 0), (3, 4, 5)])
def test_empty_operands(device, shape):
    a, b = sp.csr_array(shape[:2]), sp.csr_array(shape[1:])
    result = sp.ops.SpGEMMPlan(a, b).compute(a, b)
    assert (result.shape, result.nnz) == (shape[::2], 0)
