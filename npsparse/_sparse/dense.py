"""From sparse to dense."""

from typing import Any

from npsparse._runtime.arrays import is_dense_matrix
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Order
from npsparse._runtime.devices import device_of
from npsparse._sparse.densify import check_order, check_out, densify
from npsparse._sparse.storage import SparseBase


class DenseForms(SparseBase):
    def _dense(self: Any, order: Order | None = None, out: Any = None) -> Array:
        if order is None:
            order = "F" if self._format == "csc" else "C"
        format = self._format
        if format != "coo":
            arrays = self._arrays()
        elif len(self._shape) == 2:
            format = "csr" if order == "C" else "csc"
            arrays = self._grouped(format)
        else:
            arrays = self.reshape(-1, order=order)._grouped("csr")
        return densify(self._device, arrays, format, self._shape, order, out)

    def toarray(self, order: str | None = None, out: Any = None) -> Any:
        """Return the dense array, with duplicates summed in stored order.

        `order` is "C" or "F"; by default csc gives "F" and the others "C". Or pass `out`, of this
        shape and dtype, to fill and return; padding between its rows or columns is left alone.
        """
        if out is None:
            return self._device.public(self._dense(None if order is None else check_order(order)))
        if order is not None:
            raise ValueError("order cannot be specified if out is not None")
        layout = check_out(out, self._device, self._shape, self.dtype)
        self._index_arrays()  # so that a fault is raised before anything is written
        self._dense(layout, out)
        return out

    def todense(self, order: str | None = None, out: Any = None) -> Any:
        """Return what `toarray` does; for the `_matrix` classes it behaves as `np.matrix`."""
        dense = self.toarray(order, out)
        if is_dense_matrix(dense) != self._is_array:
            return dense
        home = device_of(dense) or CPU
        return home.public(home.asarray(dense), not self._is_array)
