"""Operations on the list of stored entries, which are the same for every format."""

from collections.abc import Sequence

from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import BOOL, index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.shapes import ANY_NDIM, ShapeLike, check_ndim, resolve_reshape
from npsparse._sparse.storage import Sparse


@retried_with_empty_pool
def reshape(matrix: Sparse, shape: Sequence[ShapeLike], order: str, copy: bool) -> Sparse:
    target = resolve_reshape(shape, matrix._shape, ANY_NDIM)
    if target == matrix._shape:
        return matrix.copy() if copy else matrix
    if order not in ("C", "F"):
        raise ValueError(f"'order' must be 'C' or 'F', got {order!r}")
    check_ndim(target, matrix._class_for_("coo")._allowed_ndim_)
    device = matrix._device_
    old, data = matrix._entries_()
    step = 1 if order == "C" else -1
    flat = coordinates.ravel(device, old[::step], matrix._shape[::step])
    dtype = index_dtype(max(target), old[0].dtype)
    new = [copy_of(device, c, dtype) for c in coordinates.unravel(flat, target[::step])]
    return matrix._new_coo_((tuple(new[::step]), matrix._lend_data_(data, copy)), target)


@retried_with_empty_pool
def nonzero(matrix: Sparse) -> tuple[Dense, ...]:
    device = matrix._device_
    entries = matrix._entries_()
    mask = cast(device, entries[1], BOOL)
    if device.is_host and mask.all():
        coords = tuple(copy_of(device, coord) for coord in entries[0])
    else:
        coords, _ = coordinates.take(entries, mask)
    if matrix._format == "csc":
        rows, order = coordinates.sort_with_order(device, coords[0])
        coords = rows, coords[1][order]
    return tuple(device.public(coord) for coord in coords)


def listing(matrix: Sparse) -> str:
    coords, data = matrix._entries_()
    count, head = len(data), matrix.maxprint // 2

    def lines(part: slice) -> list[str]:
        places = zip(*(matrix._device_.to_host(c[part]).tolist() for c in coords), strict=True)
        values = matrix._device_.to_host(data[part])
        return [f"  {place}\t{value}" for place, value in zip(places, values, strict=True)]

    if count == 0:
        return repr(matrix)
    if count <= matrix.maxprint:
        body = lines(slice(None))
    else:
        tail = slice(count - (matrix.maxprint - head), None)
        body = [*lines(slice(head)), "  :\t:", *lines(tail)]
    return "\n".join([repr(matrix), "  Coords\tValues", *body])
