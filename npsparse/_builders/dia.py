"""dia: data[d, j] is the element (j - offsets[d], j)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._builders.bands import Band, from_bands
from npsparse._builders.base import as_builder, for_scipy, host_attribute
from npsparse._builders.packed import Packed, placeholder
from npsparse._primitives import host
from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import device_of, find_device, move
from npsparse._runtime.dtypes import check_dtype, index_dtype
from npsparse._runtime.versions import Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import DEVICE_FORMATS, AnyFormat, Operand, issparse, on_device
from npsparse._sparse.making import compressed_matrix
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.products import in_common_dtype
from npsparse._sparse.shapes import Axes
from npsparse._sparse.storage import scipy_shell


class Dia(Packed):
    _format = "dia"
    _contents_names_ = ("data", "offsets")
    _closed_under_ = ("__add__", "__sub__", "multiply", "__matmul__")

    offsets = host_attribute("offsets", "For each row of `data`, its column minus its row.")

    @classmethod
    def _of_diagonals_(cls, device: Device, data: Array, offsets: ArrayLike, shape: Shape) -> Self:
        """Return a builder, unchecked, of `data`, which is on the device and nobody else's."""
        outline = scipy_shell(cls._scipy_class_, shape)
        outline.offsets = np.array(offsets, index_dtype(max(shape)))
        return cls._on_device_(outline, device, data=data)

    def _build_(
        self, arg1: Any, dtype: DTypeLike | None, device: str | None, **options: Any
    ) -> None:
        has_parts = isinstance(arg1, tuple) and len(arg1) == 2 and options["shape"] is not None
        home = device_of(arg1[0]) if has_parts else None
        if home is None or home.is_host:
            super()._build_(arg1, dtype, device, **options)
        else:
            target = home if device is None else find_device(device)
            data = copy_of(
                target, move(arg1[0], target), None if dtype is None else check_dtype(dtype)
            )
            data = data.reshape((1,) * (2 - data.ndim) + data.shape)
            parts = placeholder(np.float64(0), data.shape), np.array(for_scipy(arg1[1]))
            outline = self._scipy_class_(parts, shape=options["shape"])
            vars(self).update(vars(self._on_device_(outline, target, data=data)))
            self.maxprint = self.maxprint if options["maxprint"] is None else options["maxprint"]
        # SciPy narrows the offsets without looking at them.
        if (
            has_parts
            and not np.isscalar(arg1[0])
            and (self._scipy_.offsets != for_scipy(arg1[1])).any()
        ):
            raise ValueError(
                f"offsets must be integers that suit shape {self._shape}, got {arg1[1]}"
            )

    def _check(self) -> None:
        data, offsets = np.asarray(self._scipy_.data), np.asarray(self._scipy_.offsets)
        if data.ndim != 2 or offsets.shape != data.shape[:1] or offsets.dtype.kind not in "iu":
            raise ValueError(
                f"data must have one row for each integer offset, got shapes {data.shape} and "
                f"{offsets.shape}"
            )
        if len(set(offsets.tolist())) != len(offsets):
            raise ValueError("offset array contains duplicate values")

    def _layout_note_(self) -> str:
        return f" ({len(self._scipy_.data)} diagonals)"

    def _outline_(self) -> Any:
        outline = super()._outline_()
        outline.offsets = outline.offsets.copy()
        return outline

    def _bands_(self, device: Device) -> list[Band]:
        """Return the part of each diagonal that lies inside the matrix, unless it is empty."""
        (data,), (rows, columns) = self._arrays_(device), self._shape
        bands = []
        for place, offset in enumerate(np.asarray(self._scipy_.offsets).tolist()):
            start, stop = max(offset, 0), min(rows + offset, columns, data.shape[1])
            if start < stop:
                bands.append(Band(offset, start - offset, data[place, start:stop]))
        return bands

    def _convert_(self, format: str, device: Device) -> Sparse:
        shape = self._shape
        if not device.is_host:
            bands = self._bands_(device)
            return from_bands(self._is_array_, format, device, bands, shape, self.dtype)
        (data,), offsets = self._arrays_(device), np.asarray(self._scipy_.offsets).tolist()
        arrays = host.dia_to_csr(data, offsets, shape, format == "csc")
        cls = self._class_for_("csc" if format == "csc" else "csr")
        return compressed_matrix(cls, device, arrays, shape, Ordering.CANONICAL).asformat(format)

    def _multiply_on_host_(self, x: Array, width: int, transposed: bool) -> Array:
        matrix = self._scipy_
        if self._resident_:
            data = self._resident_["data"]
        else:
            self._check()
            data = np.asarray(matrix.data)
        if x.dtype != data.dtype:
            data, x = in_common_dtype(self._device_, data, x)
        offsets = np.asarray(matrix.offsets).tolist()
        return host.dia_spmm(data, offsets, matrix.shape, x, width, transposed)

    def _combine_(self, name: str, other: Operand) -> Any:
        if name != "__add__" or not issparse(other) or other.format == "dia":
            return super()._combine_(name, other)
        # SciPy lets the other operand decide the class of this sum.
        device = device_of(other) or self._device_
        if other.format in DEVICE_FORMATS:
            return on_device(other, device) + self._operand_(device)
        builder = as_builder(other, device)
        return (builder if other.format == "bsr" else builder._operand_(device)) + self

    def _reformat_(self, name: str, other: Operand, result: Sparse) -> AnyFormat:
        scales = name in ("multiply", "__truediv__") and not issparse(other)
        return result.todia() if scales and min(self._shape) > 1 and result.ndim == 2 else result

    def transpose(self, axes: Axes | None = None, copy: bool = False) -> Self:
        """Return the transpose, which shares no memory with this builder."""
        if axes is not None and axes != (1, 0):
            raise ValueError(
                f"Sparse arrays/matrices do not support an 'axes' parameter but (1, 0), got {axes}"
            )
        device, offsets = self._device_, np.asarray(self._scipy_.offsets)
        places = {offset: place for place, offset in enumerate(offsets.tolist())}
        bands = self._bands_(device)
        data = device.zeros((len(offsets), self._shape[0]), self.dtype)
        for offset, first, values in bands:
            data[places[offset], first : first + len(values)] = values
        return self._of_diagonals_(device, data, -offsets, self._shape[::-1])
