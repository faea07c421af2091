"""Random matrices. The host makes SciPy's draws in SciPy's order, so that seeds agree."""

import functools
import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any, ParamSpec, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._runtime.arrays import contiguous
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, DType, Shape
from npsparse._runtime.devices import current_device, move
from npsparse._runtime.dtypes import INT64, check_dtype, index_dtype
from npsparse._sparse.base import Sparse
from npsparse._sparse.coordinates import can_ravel, dwarfs
from npsparse._sparse.formats import CLASSES, AnyFormat
from npsparse._sparse.making import coo_of
from npsparse._sparse.shapes import ANY_NDIM, ShapeLike, check_shape

_P = ParamSpec("_P")
_RNG_POSITION = 5
_QUICKLY_SHUFFLED = 1 << 22

Generator: TypeAlias = "np.random.Generator | np.random.RandomState | ModuleType"
Seed: TypeAlias = "int | np.integer | Generator | None"


def _seeded_as_scipy(function: Callable[_P, AnyFormat]) -> Callable[_P, AnyFormat]:
    """A seed named `rng` makes a Generator; by position or as `random_state`, a RandomState."""

    @functools.wraps(function)
    def seeded(*arguments: _P.args, **options: _P.kwargs) -> AnyFormat:
        if (len(arguments) > _RNG_POSITION) + ("rng" in options) + ("random_state" in options) > 1:
            raise TypeError(
                f"{function.__name__}() got multiple values for its generator; "
                "pass either rng or random_state"
            )
        if "rng" in options:
            seed: Any = options["rng"]
            options["rng"] = np.random.default_rng(seed)
        return function(*arguments, **options)

    return seeded


def _generator(rng: Seed, random_state: Seed) -> Generator:
    seed = random_state if rng is None else rng
    if seed is None or seed is np.random:
        return np.random
    if isinstance(seed, numbers.Integral):
        return np.random.RandomState(int(seed))
    if not isinstance(seed, (np.random.RandomState, np.random.Generator)):
        raise ValueError(f"a seed must be an integer, a Generator or a RandomState, got {seed!r}")
    return seed


def _integers(generator: Any, *bounds: object, **options: object) -> np.ndarray:
    modern = isinstance(generator, np.random.Generator)
    return (generator.integers if modern else generator.randint)(*bounds, **options)


def _can_shuffle(generator: Generator, positions: int, count: int) -> bool:
    """Return whether a RandomState should permute every position, which gives SciPy's values."""
    if positions <= _QUICKLY_SHUFFLED or not dwarfs(positions, count):
        return True
    # Seeding NumPy's global state drops the sequence that it started from.
    if generator is np.random and np.random.mtrand.get_bit_generator().seed_seq is not None:
        return False
    available, _ = CPU.primitives["system_limits"]("/")
    return positions * INT64.itemsize <= available


def _distinct(generator: Generator, positions: int, count: int) -> np.ndarray:
    if not isinstance(generator, np.random.Generator):
        if _can_shuffle(generator, positions, count):
            with suppress(MemoryError):
                return generator.choice(positions, size=count, replace=False)
        generator = np.random.default_rng(generator.randint(2**32, size=4, dtype=np.uint32))
    return generator.choice(positions, size=count, replace=False)


def _positions(generator: Generator, shape: Shape, count: int) -> Iterable[Array]:
    """Return, for each axis, the coordinates of `count` distinct positions."""
    if count == 0 and not math.prod(shape):
        return np.empty((len(shape), 0), int)
    if can_ravel(shape):
        flat = _distinct(generator, math.prod(shape), count)
        return np.unravel_index(flat, shape, order="F")
    distinct: set[tuple[int, ...]] = set()
    while missing := count - len(distinct):
        distinct.update(
            map(tuple, _integers(generator, shape, size=(missing, len(shape))).tolist())
        )
    return np.array(list(distinct), np.int64).reshape(count, len(shape)).T


def _values(generator: Generator, dtype: DType, count: int) -> np.ndarray:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype.char)
        return _integers(generator, limits.min, limits.max, size=count, dtype=dtype)
    values = generator.uniform(size=count)
    return values + 1j * generator.uniform(size=count) if dtype.kind == "c" else values


def _sample(
    is_array: bool,
    shape: ShapeLike,
    density: float,
    dtype: Any,
    generator: Generator,
    sampler: Callable[[int], ArrayLike] | None,
) -> Sparse:
    if not 0 <= density <= 1:
        raise ValueError(f"density must be from 0 to 1, got {density}")
    device, shape, dtype = current_device(), check_shape(shape, ANY_NDIM), check_dtype(dtype)
    count, index = int(round(density * math.prod(shape))), index_dtype(max(shape))  # noqa: RUF046
    coords = tuple(
        contiguous(device, device.asarray(coord, index))
        for coord in _positions(generator, shape, count)
    )
    values = _values(generator, dtype, count) if sampler is None else sampler(count)
    data = contiguous(device, move(values, device, dtype))
    if data.shape != (count,):
        raise ValueError(f"the sampler must return {count} values, but gave shape {data.shape}")
    return coo_of(CLASSES["coo", is_array], device, (coords, data), shape)


@_seeded_as_scipy
def random_array(
    shape: ShapeLike,
    *,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: DTypeLike | None = None,
    rng: Seed = None,
    data_sampler: Callable[..., ArrayLike] | None = None,
    random_state: Seed = None,
) -> AnyFormat:
    """Return an array with the fraction `density` of its elements stored, at random positions.

    The values are `data_sampler(size=count)`; by default, uniform in [0, 1) or over an integer
    dtype's range. `rng` is a Generator or its seed, and `random_state` a RandomState or its seed;
    with neither, NumPy's global state is used. The result is SciPy's for the same generator.
    A seeded RandomState shuffles every position if memory allows, so a Generator suits a large
    shape better.
    """
    sampler = None if data_sampler is None else lambda count: data_sampler(size=count)
    generator = _generator(rng, random_state)
    return _sample(True, shape, density, dtype, generator, sampler).asformat(format)


@_seeded_as_scipy
def random(
    m: int,
    n: int | None,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: DTypeLike | None = None,
    rng: Seed = None,
    data_rvs: Callable[[int], ArrayLike] | None = None,
    *,
    random_state: Seed = None,
) -> AnyFormat:
    """Return an m by n `_matrix` as `random_array` would; `data_rvs(count)` gives the values."""
    shape, generator = (int(m), int(m if n is None else n)), _generator(rng, random_state)
    return _sample(False, shape, density, dtype, generator, data_rvs).asformat(format)


@_seeded_as_scipy
def rand(
    m: int,
    n: int | None,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: DTypeLike | None = None,
    rng: Seed = None,
    *,
    random_state: Seed = None,
) -> AnyFormat:
    """Return what `random` does with its default, uniform values."""
    return random(m, n, density, format, dtype, _generator(rng, random_state))
