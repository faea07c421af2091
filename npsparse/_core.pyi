from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from typing_extensions import Self

from npsparse._runtime.host_array import HostArray
from npsparse._runtime.profile import Profile
from npsparse._runtime.streams import Stream

DTYPE_NAMES: tuple[str, ...]
active_profiles: ContextVar[tuple[Profile, ...]]
active_streams: ContextVar[tuple[Stream, ...]]

class Handle: ...

class Span:
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[np.generic]: ...
    @property
    def address(self) -> int: ...
    def view(self, byte_offset: int, size: int, dtype: np.dtype[np.generic]) -> Span: ...

class Primitive:
    @property
    def written(self) -> tuple[int, ...]: ...
    def __call__(self, *arguments: object) -> Any: ...

# The base of Ascend's arrays. They have every member of a HostArray, and pass for an np.ndarray.
class Exporter(HostArray):
    def reshape(self, *shape: int | Sequence[int]) -> Self: ...
    def ravel(self, order: str = ...) -> Self: ...
    def view(self, dtype: DTypeLike = ...) -> Self: ...
    def __getitem__(self, key: object) -> Any: ...

class RememberedView:
    def __init__(self, read: Callable[[Any], HostArray]) -> None: ...
    def __call__(self, matrix: object) -> HostArray: ...

class Declined(Exception): ...

class Gate:
    original: Callable[..., object]
    threshold: int
    is_on: bool
    def __init__(
        self,
        original: Callable[..., object],
        work: Callable[..., float] | int | None,
        ours: Callable[..., object] | None,
    ) -> None: ...
    def tallies(self) -> list[tuple[int, float]]: ...

terms_by_dense: Callable[..., float]
terms_by_wide: Callable[..., float]
terms_by_sparse: Callable[..., float]
entries_of_both: Callable[..., float]
entries_of_rows: Callable[..., float]
entries_of_block: Callable[..., float]
entries_of_stack: Callable[..., float]
entries_if_axis: Callable[..., float]
short_rows: Callable[..., float]

def owned(result: np.ndarray) -> np.ndarray: ...
def address_of(array: np.ndarray) -> int: ...
def bfloat16() -> np.dtype[np.generic]: ...
def flattened(
    groups: Iterable[Iterable[object]], size: int, dtype: np.dtype[np.generic]
) -> np.ndarray: ...
def running_lengths(groups: list[list[int]]) -> np.ndarray: ...
def is_bfloat16(dtype: np.dtype[np.generic]) -> bool: ...
def is_supported(dtype: np.dtype[np.generic]) -> bool: ...
def dlpack_capsule(
    layout: np.ndarray,
    address: int,
    device: tuple[int, int],
    owner: object,
    max_version: tuple[int, int] | None,
    flags: int,
) -> object: ...
def load_primitives(path: str, ordinal: int, device: str) -> dict[str, Primitive]: ...
