import numpy as np
from numpy.testing import assert_array_equal

from npsparse._runtime.device import Device
from npsparse.blas._linear import Linear, linear


def _compare(rng: np.random.Generator, m: int, n: int, k: int) -> None:
    # Sums of small integers are exact in any order, so every device must give the same bits.
    x = rng.integers(-3, 4, (m, k)).astype(np.float16)
    weight = rng.integers(-3, 4, (n, k)).astype(np.float16)
    want = (x.astype(np.float32) @ weight.T.astype(np.float32)).astype(np.float16)
    assert_array_equal(linear(x, weight).get(), want, err_msg=f"linear for {m, n, k}")
    assert_array_equal(Linear(weight)(x).get(), want, err_msg=f"Linear for {m, n, k}")


def check_small_and_ragged_shapes(device: Device, rng: np.random.Generator) -> None:
    for shape in [(1, 1, 1), (1, 48, 64), (2, 16, 16), (17, 33, 47), (65, 300, 530), (3, 5, 0)]:
        _compare(rng, *shape)


def check_wide_and_tall_tiles(device: Device, rng: np.random.Generator) -> None:
    _compare(rng, 700, 1536, 80)
    _compare(rng, 9500, 72, 80)


def check_rows_longer_than_a_copy_can_stride(device: Device, rng: np.random.Generator) -> None:
    _compare(rng, 3, 2, 65_600)
