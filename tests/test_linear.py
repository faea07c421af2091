import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import npsparse as sp
from npsparse.blas import Linear, linear

both_ways = pytest.mark.parametrize(
    "multiply", [linear, lambda x, weight: Linear(weight)(x)], ids=["linear", "Linear"]
)


def halves(rng, *shape):
    return rng.uniform(-1, 1, shape).astype(np.float16)


def assert_product(got, x, weight):
    assert got.device == sp.get_device()
    got = got.get()
    assert got.dtype == np.float16
    assert got.flags.c_contiguous
    want = x.astype(np.float64) @ weight.T.astype(np.float64)
    assert got.shape == want.shape
    # One rounding to float16; sums kept in float16 would be many times further off.
    assert_allclose(got, want, rtol=2**-11, atol=2**-24 * (x.shape[1] + 1))


@both_ways
@pytest.mark.parametrize("m", [1, 128, 1024, 4096])
@pytest.mark.parametrize(("n", "k"), [(512, 512), (1536, 512), (512, 1024)])
def test_the_shapes_of_a_small_transformer(device, rng, multiply, m, n, k):
    if device != "cpu" and m > 128:
        pytest.skip("too slow to simulate")
    x, weight = halves(rng, m, k), halves(rng, n, k)
    assert_product(multiply(x, weight), x, weight)


sizes = st.integers(0, 40) | st.sampled_from([15, 16, 17, 64, 255, 256, 257, 300])


@given(m=sizes, n=sizes, k=sizes, orders=st.tuples(*[st.sampled_from("CF")] * 2))
def test_any_shape_and_order(device, m, n, k, orders):
    rng = np.random.default_rng([m, n, k])
    x, weight = map(np.asarray, (halves(rng, m, k), halves(rng, n, k)), [None] * 2, orders)
    assert_product(linear(x, weight), x, weight)
    assert_product(Linear(weight)(x), x, weight)


@both_ways
@pytest.mark.parametrize(
    ("m", "n", "k"),
    [
        (1, 3, 65_535),
        (2, 17, 65_536),
        (1, 1, 70_001),
        (2, 66_000, 3),
        (20_000, 70, 5),
        (1100, 1030, 70),
        (200_000, 1, 1),
    ],
)
def test_long_axes(device, rng, multiply, m, n, k):
    x, weight = halves(rng, m, k), halves(rng, n, k)
    assert_product(multiply(x, weight), x, weight)


def test_rows_go_through_blas_in_blocks(rng):
    x, weight = halves(rng, 2100, 9), halves(rng, 8200, 9)
    with sp.use_device("cpu"):
        got = linear(x, weight)
        assert_product(got[1020:], x[1020:], weight)


@both_ways
def test_views_on_the_device(device, rng, multiply):
    x, weight = halves(rng, 40, 50), halves(rng, 50, 21)
    got = multiply(sp.asarray(x)[::-2, 1:36], sp.asarray(weight).T[1:, 3:38])
    assert_product(got, x[::-2, 1:36], weight.T[1:, 3:38])


@both_ways
def test_inf_and_nan_stay_in_their_own_rows_and_columns(device, multiply):
    x, weight = np.ones((3, 20), np.float16), np.ones((5, 20), np.float16)
    x[0, 19], weight[4, 0], x[2], weight[1] = np.inf, np.nan, 300, -300
    want = np.array([[np.inf, -np.inf], [20, -6000], [6000, -np.inf]])[:, [0, 1, 0, 0, 0]]
    want[:, 4] = np.nan
    assert_array_equal(multiply(x, weight).get(), want)


def test_every_float16_survives_the_conversions(device):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(-1, 1)
    assert_array_equal(linear(x, np.ones((1, 1), np.float16)).get(), x)


def test_linear_keeps_its_own_weight(device, rng):
    x, weight = halves(rng, 4, 16), halves(rng, 16, 16)
    held = sp.asarray(weight.copy())
    layer = Linear(held)
    held[...] = 0
    assert_product(layer(x), x, weight)


def test_the_weight_is_packed_once_and_the_cube_does_the_rest(simulator, rng):
    x = sp.asarray(halves(rng, 128, 64))
    layer = Linear(halves(rng, 512, 64))
    with sp.profile() as record:
        layer(x)
    (kernel,) = record.kernels
    assert (kernel.name, record.syncs, record.bytes_to_device) == ("linear", 0, 0)
    assert kernel.counts.scalar_bytes == 0
    assert kernel.counts.busiest_core_work <= 2 * kernel.counts.mean_core_work


@both_ways
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, ">f2"])
def test_dtypes_that_float16_holds_exactly(device, rng, multiply, dtype):
    x, weight = rng.integers(0, 5, (3, 7)).astype(dtype), halves(rng, 2, 7)
    assert_product(multiply(x, weight), x, weight)


@both_ways
@pytest.mark.parametrize("dtype", [np.float32, np.float64, ml_dtypes.bfloat16, np.int16, complex])
def test_precision_is_not_lowered(device, multiply, dtype):
    right, wrong = np.ones((2, 2), np.float16), np.ones((2, 2), dtype)
    with pytest.raises(TypeError, match=f"x must be float16, got {wrong.dtype}"):
        multiply(wrong, right)
    with pytest.raises(TypeError, match="weight must be float16"):
        multiply(right, wrong)


@both_ways
@pytest.mark.parametrize(
    ("x_shape", "weight_shape", "complaint"),
    [
        ((2, 3), (3, 2), r"x of shape \(2, 3\) and weight of shape \(3, 2\)"),
        ((3,), (2, 3), "x must have two dimensions"),
        ((1, 2, 3), (2, 3), "x must have two dimensions"),
        ((2, 3), (3,), "weight must have two dimensions"),
    ],
)
def test_wrong_shapes(device, multiply, x_shape, weight_shape, complaint):
    with pytest.raises(ValueError, match=complaint):
        multiply(np.ones(x_shape, np.float16), np.ones(weight_shape, np.float16))


@both_ways
@pytest.mark.parametrize("x", [None, scipy.sparse.eye_array(2)])
def test_x_must_be_a_dense_array(device, multiply, x):
    with pytest.raises(TypeError, match="x must be a dense array"):
        multiply(x, np.ones((2, 2), np.float16))


@both_ways
def test_devices_of_the_operands(simulator, rng, multiply):
    x, weight = halves(rng, 2, 3), halves(rng, 4, 3)
    there = sp.asarray(weight)
    with sp.use_device("cpu"):
        assert multiply(x, there).device == simulator
        with pytest.raises(ValueError, match="two devices"):
            multiply(sp.asarray(x), there)


@both_ways
@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
@pytest.mark.parametrize(("module", "dtype"), [(sp, np.float16), (scipy.sparse, np.float32)])
def test_a_sparse_weight(device, rng, multiply, kind, module, dtype):
    x = halves(rng, 5, 30)
    weight = halves(rng, 9, 30) * (rng.random((9, 30)) < 0.3)
    got = multiply(x, getattr(module, kind)(weight.astype(dtype)))
    assert (got.device, got.dtype) == (device, dtype)
    assert type(got.get()) is np.ndarray
    assert_allclose(got.get(), x.astype(float) @ weight.T.astype(float), rtol=2**-11, atol=1e-6)


def test_linear_keeps_its_own_sparse_weight(device):
    weight = sp.csr_array(np.eye(3, dtype=np.float16))
    layer = Linear(weight)
    weight.data[:] = 7
    assert_array_equal(layer(np.ones((1, 3), np.float16)).get(), [[1, 1, 1]])
