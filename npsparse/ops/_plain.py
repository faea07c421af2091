"""`spgemm`, `sort_indices` and `to_dense`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, index_array, is_dense
from npsparse._runtime.device import Array, Dense, Device
from npsparse._runtime.devices import common_device, device_of
from npsparse._runtime.dtypes import check_dtype, index_dtype
from npsparse._runtime.in_place import modifying
from npsparse._sparse.base import Sparse
from npsparse._sparse.dense import check_order, check_out, dense_of, densify
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, SparseOperand, issparse
from npsparse._sparse.pattern import ordering_of
from npsparse._sparse.products import product_operands, sparse_product
from npsparse._sparse.shapes import ShapeLike, check_shape


def spgemm(A: SparseOperand, B: SparseOperand) -> Sparse:
    """Return `A @ B` as sorted csr, keeping the entries that cancel to zero.

    So the result's pattern depends on the operands' patterns alone.

    Parameters
    ----------
    A, B : sparse array or matrix
        The factors, in any format, npsparse's or SciPy's.

    Returns
    -------
    csr_array or csr_matrix

    Raises
    ------
    ValueError
        If the shapes do not match, or the operands are on two devices.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.csr_array([[1.0, 1.0], [1.0, -1.0]])
    >>> (A @ A).nnz, sp.ops.spgemm(A, A).nnz
    (2, 4)
    """
    return sparse_product(*product_operands(A, B), "csr", keep_zeros=True)


def _check_base(base: int) -> int:
    if base not in (0, 1):
        raise ValueError(f"base must be 0 or 1, got {base!r}")
    return int(base)


def _inspect(
    device: Device, indptr: Array, indices: Array, columns: int, base: int
) -> structure.Findings:
    """Look over index arrays of one dtype, and raise if indptr does not describe `indices`."""
    if indptr.ndim != 1 or indices.ndim != 1 or len(indptr) == 0:
        raise ValueError(
            f"indptr and indices must be 1-D and indptr not empty, got shapes {indptr.shape} "
            f"and {indices.shape}"
        )
    findings = structure.inspect(device, indptr, indices, columns, base)
    if findings.first != base:
        raise ValueError(f"indptr must start at the base, {base}, but starts at {findings.first}")
    if findings.bad_indptr:
        raise ValueError(
            f"indptr must not decrease or pass the {len(indices)} entries of indices; "
            f"it ends at {findings.last}"
        )
    return findings


def sort_indices(indptr: ArrayLike, indices: Array, *, base: int = 0) -> Dense:
    """Sort `indices` in place within each segment, stably, and return the permutation.

    Parameters
    ----------
    indptr : 1-D array of int
        Where each segment starts, and where the last one ends.
    indices : 1-D array of int
        What to sort. A NumPy array is written back from the device.
    base : {0, 1}, optional
        Where `indptr` and the indices start counting.

    Returns
    -------
    dense array of int
        It counts from 0 whatever the base: the sorted array is ``old[permutation]``.

    Raises
    ------
    ValueError
        If `indptr` does not describe `indices`, before anything is written.

    Examples
    --------
    >>> import numpy as np
    >>> import npsparse as sp
    >>> indices = np.array([4, 1, 3, 2, 0])
    >>> sp.ops.sort_indices([0, 3, 5], indices).get().tolist()
    [1, 2, 0, 4, 3]
    >>> indices.tolist()
    [1, 3, 4, 0, 2]
    """
    base, device = _check_base(base), common_device(indptr, indices)
    if is_dense(indices) and indices.dtype.kind not in "iu":
        raise ValueError(f"indices must hold integers, got dtype {indices.dtype}")
    indptr = index_array(indptr, device, "indptr")
    with modifying(indices, device, "indices") as target:
        dtype = index_dtype(target.size + base, target.dtype)
        if indptr.size and indptr.dtype.itemsize > dtype.itemsize:
            dtype = index_dtype(max(int(indptr.max()), -int(indptr.min())), dtype)
        indptr, keys = cast(device, indptr, dtype), cast(device, target, dtype)
        limit = np.iinfo(dtype.char).max + (dtype.itemsize == 4) - base
        ordering_of(_inspect(device, indptr, keys, limit, base), keys, limit, base)
        permutation = device.arange(0, len(keys), dtype=dtype)
        structure.sort_segments(device, (indptr, keys, permutation), base)
        if keys is not target:
            target[...] = keys
    return device.public(permutation)


def to_dense(
    arrays: Sequence[Any],
    shape: ShapeLike,
    format: str,
    *,
    base: int = 0,
    order: str = "C",
    out: Array | None = None,
) -> Dense:
    """Return the dense form of `(data, indices, indptr)`, or for coo of `(data, (row, col))`.

    Values move bit for bit, and duplicates are summed in stored order.

    Parameters
    ----------
    arrays : tuple
        The arrays, as SciPy's constructor of the format takes them.
    shape : (int, int)
        That of the result.
    format : {'csr', 'csc', 'coo'}
        How to read `arrays`.
    base : {0, 1}, optional
        Where `indptr` and the indices start counting.
    order : {'C', 'F'}, optional
        The memory order of a new result.
    out : dense array, optional
        An array to fill, in its own memory order. It may be part of a wider one.

    Returns
    -------
    dense array

    Raises
    ------
    ValueError
        If an index is out of range, or the sizes disagree.

    Examples
    --------
    >>> import numpy as np
    >>> import npsparse as sp
    >>> wide = np.full((2, 4), 9.0)
    >>> _ = sp.ops.to_dense(([5.0, 6.0], [3, 1], [1, 2, 3]), (2, 3), "csr", base=1, out=wide[:, :3])
    >>> wide
    array([[0., 0., 5., 9.],
           [6., 0., 0., 9.]])
    """
    base, layout, shape = _check_base(base), check_order(order), check_shape(shape, (2,))
    if format not in DEVICE_FORMATS:
        raise ValueError(f"format must be 'csr', 'csc' or 'coo', got {format!r}")
    if issparse(arrays):
        raise TypeError("arrays must be a tuple of arrays; for a sparse matrix use toarray()")
    if len(arrays) != (2 if format == "coo" else 3):
        raise ValueError(
            "arrays must be (data, indices, indptr) for csr and csc and (data, (row, col)) for "
            f"coo; got {len(arrays)} parts for {format}"
        )
    given = list(arrays[1] if format == "coo" else arrays[1:])
    device = common_device(arrays[0], *given, out)
    data = device.asarray(arrays[0])
    check_dtype(data.dtype)
    if out is not None:
        layout = check_out(out, device, shape, data.dtype)
    parts = [index_array(part, device, "an index array") for part in given]
    dtype = index_dtype(max(shape) + base, *(part.dtype for part in parts))
    parts = [cast(device, part, dtype) for part in parts]

    if format == "coo":
        coords = tuple(part - base for part in parts) if base else parts
        matrix = CLASSES["coo", True]((data, coords), shape, device=device.name)
        dense = dense_of(matrix, layout, out)
    else:
        indices, indptr = parts
        major, minor = shape if format == "csr" else shape[::-1]
        if indptr.shape != (major + 1,) or data.shape != indices.shape:
            raise ValueError(
                f"{format} of shape {shape} needs an indptr of {major + 1} and as many indices as "
                f"data; got shapes {indptr.shape}, {indices.shape} and {data.shape}"
            )
        findings = _inspect(device, indptr, indices, minor, base)
        used = slice(findings.last - base)
        ordering_of(findings, indices[used], minor, base)
        dense = densify(
            device, (indptr, indices[used], data[used]), format, shape, layout, out, base
        )
    return device.public(dense) if device_of(out) is None else out  # type: ignore[return-value]
