"""The positions that a sparse tensor stores, grouped by row once for a whole training loop."""

import threading
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary, ref

import numpy as np
import torch

from npsparse._primitives import structure
from npsparse._runtime.arrays import contiguous
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse.torch._conversion import parts_of
from npsparse.torch._memory import array_of, device_for, tensor_of


@dataclass(eq=False)
class Rows:
    """Entries in the order of their rows."""

    device: Device
    indptr: Array
    indices: Array
    #: Where the tensor stores each of them; None if it stores them in this order.
    order: Array | None = None
    _last: tuple[Array, Array] | None = None

    def from_stored(self, values: Array) -> Array:
        return values if self.order is None else self.device.take(values, self.order)

    def from_constant(self, values: Array) -> Array:
        """As `from_stored`, for values that are likely to be the same as last time."""
        if self.order is None or not self.device.is_host:  # on a card, comparing them is a wait
            return self.from_stored(values)
        last, bits = self._last, contiguous(self.device, values).view(np.uint8)
        if not (last and last[1].dtype == values.dtype and self.device.same_indices(last[0], bits)):
            last = self._last = self.device.copy(bits), self.from_stored(values)
        return last[1]

    def to_stored(self, values: Array) -> Array:
        return values if self.order is None else self.device.take(values, self._inverse)

    @cached_property
    def _inverse(self) -> Array:
        assert self.order is not None
        inverse = self.device.empty(len(self.order), self.order.dtype)
        inverse[self.order] = self.device.arange(0, len(inverse), dtype=inverse.dtype)
        return inverse


class _Regrouping:
    """The rows of csc or coo arrays, with a copy of those by which to know them again."""

    def __init__(self, device: Device, format: str, shape: Shape, arrays: list[Array]) -> None:
        self._key = device, format, shape, [(array.shape, array.dtype) for array in arrays]
        self._arrays = first, second = [device.copy(array) for array in arrays]
        stored = device.arange(0, len(second), dtype=index_dtype(len(second)))
        if format == "csc":
            indptr, indices, order = structure.transpose(device, (first, second, stored), shape[0])
        else:
            indptr, indices, order = structure.bucket(device, first, second, stored, shape[0])
        # This wait also keeps what an invalid tensor gave from being remembered.
        is_in_order = device.same_indices(order, stored)
        self.rows = Rows(device, indptr, indices, None if is_in_order else order)

    def matches(self, device: Device, format: str, shape: Shape, arrays: list[Array]) -> bool:
        key = device, format, shape, [(array.shape, array.dtype) for array in arrays]
        return key == self._key and all(map(device.same_indices, arrays, self._arrays))


# A regrouping lives as long as the indices that it served. Models also rebuild equal tensors in
# every step, so the latest outlive them. New indices are compared only with the recent ones, since
# a data set may hold thousands of graphs.
_recent: deque[ref[_Regrouping]] = deque(maxlen=64)
_held: WeakKeyDictionary[torch.UntypedStorage, dict[bool, _Regrouping]] = WeakKeyDictionary()
_latest: deque[_Regrouping] = deque(maxlen=2)
_remembering = threading.Lock()


def forget_graphs() -> None:
    with _remembering:
        _held.clear()
        _latest.clear()
        _recent.clear()


@dataclass(frozen=True, eq=False)
class Graph:
    """A sparse matrix tensor without its values, or the transpose of one."""

    device: Device
    layout: torch.layout
    #: Of the tensor, transposed or not.
    stored_shape: Shape
    #: COO's indices, or the pointers and then the indices.
    parts: tuple[torch.Tensor, ...]
    is_coalesced: bool
    transposed: bool = False

    @classmethod
    def of(cls, tensor: torch.Tensor) -> "Graph":
        values, *parts = parts_of(tensor)
        if parts[0].shape[-1] != len(values):
            raise ValueError(f"there are {parts[0].shape[-1]} indices for {len(values)} values")
        if tensor.layout != torch.sparse_coo:
            pointers = tensor.shape[tensor.layout == torch.sparse_csc] + 1
            if parts[1].shape != (pointers,):
                raise ValueError(f"expected {pointers} pointers, got shape {tuple(parts[1].shape)}")
        coalesced = tensor.layout != torch.sparse_coo or tensor.is_coalesced()
        return cls(
            device_for(tensor), tensor.layout, tuple(tensor.shape), (*parts[::-1],), coalesced
        )

    @property
    def shape(self) -> Shape:
        return self.stored_shape[:: -1 if self.transposed else 1]

    @cached_property
    def T(self) -> "Graph":
        return replace(self, transposed=not self.transposed)

    @property
    def rows(self) -> Rows:
        """Not to be kept, since they may be in the tensor's memory, which PyTorch can move."""
        if self.layout == (torch.sparse_csc if self.transposed else torch.sparse_csr):
            indptr, indices = self.arrays()
            return Rows(self.device, indptr, indices)
        return self._regrouped

    @cached_property
    def _regrouped(self) -> Rows:
        device, format, arrays = self.device, "csc", self.arrays()
        if self.layout == torch.sparse_coo:
            format, arrays = "coo", arrays[:: -1 if self.transposed else 1]
        # By content, since neither a tensor's identity nor its version tells of every edit.
        wanted = device, format, self.shape, arrays
        with _remembering:
            storage = self.parts[-1].untyped_storage()
            known = *_held.get(storage, {}).values(), *(each() for each in reversed(_recent))
            found = next((each for each in known if each and each.matches(*wanted)), None)
            found = _held.setdefault(storage, {})[self.transposed] = found or _Regrouping(*wanted)
            if ref(found) not in _recent:
                _recent.append(ref(found))
            if found not in _latest:
                _latest.append(found)
        return found.rows

    def arrays(self) -> list[Array]:
        """Return the two index arrays as the tensor stores them."""
        arrays = [self.array(part) for part in self.parts]
        return list(arrays[0]) if self.layout == torch.sparse_coo else arrays

    def array(self, tensor: torch.Tensor) -> Array:
        return array_of(tensor, self.device)

    def tensor(self, array: Array) -> torch.Tensor:
        return tensor_of(array, self.device, self.parts[0].device)

    def holding(self, values: torch.Tensor, copy: bool) -> torch.Tensor:
        """Return the sparse tensor with these values, and with `copy` in memory of its own."""
        values, *parts = (part.clone() if copy else part for part in (values, *self.parts))
        shape, home = self.stored_shape, values.device
        if self.layout == torch.sparse_coo:
            return torch.sparse_coo_tensor(
                parts[0],
                values,
                shape,
                device=home,
                is_coalesced=self.is_coalesced,
                check_invariants=False,
            )
        return torch.sparse_compressed_tensor(
            parts[0],
            parts[1],
            values,
            shape,
            layout=self.layout,
            device=home,
            check_invariants=False,
        )
