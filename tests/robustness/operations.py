"""Every kind of public operation, as a function of a sparse module and one of its square matrices.

The module is npsparse, or scipy.sparse for the operations that it has too.
"""

import copy
import io
import pickle

import numpy as np
import scipy.sparse

import npsparse as sp

N = 6
VECTOR = np.arange(1.0, N + 1)
BLOCK = np.arange(2.0 * N).reshape(N, 2)
FULL = np.arange(1.0, N * N + 1).reshape(N, N)
#: Symmetric and positive definite, so that every solver takes it.
DENSE = 8 * np.eye(N) + sum(np.eye(N, k=k) for k in (-3, -1, 1, 3))


def other(m):
    return m.csr_array(np.triu(FULL))


def saved_and_loaded(m, A):
    file = io.BytesIO()
    m.save_npz(file, A)
    return m.load_npz(io.BytesIO(file.getvalue()))


def written_and_read(m, A):
    file = io.BytesIO()
    m.io.mmwrite(file, A)
    return m.io.mmread(io.BytesIO(file.getvalue()))


def rebuilt_as(format):
    return lambda m, A: getattr(m, f"{format}_array")(A)


def converted_to(format):
    return lambda m, A: A.asformat(format)


SCIPYS = {
    **{f"{format}_array": rebuilt_as(format) for format in ("csr", "csc", "coo", "lil", "bsr")},
    **{f"to{f}": converted_to(f) for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")},
    "copying constructor": lambda m, A: type(A)(A, copy=True),
    "copying tocsr": lambda m, A: A.tocsr(copy=True),
    "copying tocoo": lambda m, A: A.tocoo(copy=True),
    "copy": lambda m, A: A.copy(),
    "deepcopy": lambda m, A: copy.deepcopy(A),
    "pickle": lambda m, A: pickle.loads(pickle.dumps(A)),
    "npz": saved_and_loaded,
    "toarray": lambda m, A: A.toarray(),
    "toarray F": lambda m, A: A.toarray(order="F"),
    "astype": lambda m, A: A.astype(np.float32),
    "astype same": lambda m, A: A.astype(A.dtype),
    "transpose": lambda m, A: A.T,
    "copying transpose": lambda m, A: A.transpose(copy=True),
    "reshape": lambda m, A: A.reshape(4, 9),
    "copying reshape": lambda m, A: A.reshape(N, N, copy=True),
    "conj": lambda m, A: A.conj(),
    "real": lambda m, A: A.real,
    "negate": lambda m, A: -A,
    "abs": lambda m, A: abs(A),
    "sqrt": lambda m, A: A.sqrt(),
    "power": lambda m, A: A.power(2),
    "power 1": lambda m, A: A.power(1),
    "times 1": lambda m, A: A * 1,
    "over 2": lambda m, A: A / 2,
    "plus 0": lambda m, A: A + 0,
    "plus empty": lambda m, A: A + m.csr_array((N, N)),
    "add": lambda m, A: A + other(m),
    "subtract from": lambda m, A: other(m) - A,
    "add dense": lambda m, A: A + FULL,
    "multiply": lambda m, A: A.multiply(other(m)),
    "multiply dense": lambda m, A: A.multiply(FULL),
    "multiply row": lambda m, A: A.multiply(VECTOR),
    "multiply column": lambda m, A: A.multiply(VECTOR[:, None]),
    "multiply sparse row": lambda m, A: A.multiply(m.csr_array(VECTOR[None])),
    "over dense": lambda m, A: A / FULL,
    "maximum": lambda m, A: A.maximum(other(m)),
    "compare": lambda m, A: other(m) != A,
    "compare scalar": lambda m, A: A > 2,
    "square": lambda m, A: A @ A,
    "left factor": lambda m, A: A @ other(m),
    "right factor": lambda m, A: other(m) @ A,
    "times vector": lambda m, A: A @ VECTOR,
    "times block": lambda m, A: A @ BLOCK,
    "vector times": lambda m, A: VECTOR @ A,
    "sum": lambda m, A: A.sum(),
    "sum 0": lambda m, A: A.sum(axis=0),
    "mean 1": lambda m, A: A.mean(axis=1),
    "max": lambda m, A: A.max(),
    "min 0": lambda m, A: A.min(axis=0),
    "argmax 1": lambda m, A: A.argmax(axis=1),
    "count_nonzero": lambda m, A: A.count_nonzero(axis=0),
    "nonzero": lambda m, A: A.nonzero(),
    "diagonal": lambda m, A: A.diagonal(1),
    "trace": lambda m, A: A.trace(),
    "element": lambda m, A: A[2, 1],
    "all rows": lambda m, A: A[:, :],
    "row slice": lambda m, A: A[1:4, :],
    "column slice": lambda m, A: A[:, 1:],
    "stepped slice": lambda m, A: A[::-1, ::2],
    "chosen rows": lambda m, A: A[[2, 0, 2], :],
    "chosen columns": lambda m, A: A[:, [1, 5, 2]],
    "chosen elements": lambda m, A: A[[2, 2, 1], [1, 2, 2]],
    "mask": lambda m, A: A[FULL > 7],
    "rows in turn": lambda m, A: list(A),
    "find": lambda m, A: m.find(A),
    "tril": lambda m, A: m.tril(A, N),
    "triu": lambda m, A: m.triu(A, format="csr"),
    "hstack": lambda m, A: m.hstack([A, A]),
    "vstack": lambda m, A: m.vstack([A, A]),
    "stack of one": lambda m, A: m.vstack([A]),
    "block_array": lambda m, A: m.block_array([[A, None], [other(m), A]]),
    "block_diag": lambda m, A: m.block_diag([A, A], format="csr"),
    "kron": lambda m, A: m.kron(other(m), A, format="csr"),
    "kron of blocks": lambda m, A: m.kron(A, m.csr_array(BLOCK)),
    "kronsum": lambda m, A: m.kronsum(A, A),
    "norm": lambda m, A: m.linalg.norm(A, 1),
    "matrix_power": lambda m, A: m.linalg.matrix_power(A, 1),
    "operator": lambda m, A: m.linalg.aslinearoperator(A).rmatvec(VECTOR),
    "cg": lambda m, A: m.linalg.cg(A, VECTOR, maxiter=1)[0],
    "lsqr": lambda m, A: m.linalg.lsqr(A, VECTOR, iter_lim=1)[0],
    "spsolve": lambda m, A: m.linalg.spsolve(A, VECTOR),
    "splu": lambda m, A: m.linalg.splu(A).solve(VECTOR),
    "triangular": lambda m, A: m.linalg.spsolve_triangular(m.tril(A, format="csr"), VECTOR),
    "laplacian": lambda m, A: m.csgraph.laplacian(A),
    "dijkstra": lambda m, A: m.csgraph.dijkstra(A),
    "components": lambda m, A: m.csgraph.connected_components(A),
}

OURS = {
    "get": lambda m, A: A.get(),
    "to cpu": lambda m, A: m.csr_array(A, device="cpu", copy=True),
    "spgemm": lambda m, A: m.ops.spgemm(A, A),
    "plan": lambda m, A: m.ops.SpGEMMPlan(A, A).compute(A, A),
    "row maxima of a product": lambda m, A: m.ops.matmul(A, VECTOR, reduce="max"),
    "dense product": lambda m, A: m.ops.matmul(A, A, dense=True),
    "masked product": lambda m, A: m.ops.masked_matmul(A, other(m), A),
    "topk of a product": lambda m, A: m.ops.topk_matmul(A, A, 2),
    "sddmm": lambda m, A: m.ops.sddmm(A, FULL, FULL),
    "softmax": lambda m, A: m.ops.softmax(A),
    "variance": lambda m, A: m.ops.mean_var(A, 0)[1],
    "spr": lambda m, A: A.spr(2.0, VECTOR),
    "matrix market": written_and_read,
}

IN_PLACE = {
    "sort_indices": lambda m, A: A.sort_indices(),
    "sum_duplicates": lambda m, A: A.sum_duplicates(),
    "eliminate_zeros": lambda m, A: A.eliminate_zeros(),
    "shrink": lambda m, A: A.resize(4, 3),
    "grow": lambda m, A: A.resize(9, 9),
    "setdiag": lambda m, A: A.setdiag(7, 2),
    "scale": lambda m, A: A.__imul__(3),
    "overwrite": lambda m, A: A.__setitem__((2, 2), 5),
    "insert": lambda m, A: A.__setitem__(([0, 0, 5], [0, 2, 0]), [4, 5, 6]),
    "assign sparse": lambda m, A: A.__setitem__(np.s_[:, :], other(m)),
}


def returning_operand(change):
    def operation(m, A):
        change(m, A)
        return A

    return operation


ALL = SCIPYS | OURS | {name: returning_operand(change) for name, change in IN_PLACE.items()}


def values_of(result):
    """Return all that a result holds, as a list of NumPy arrays."""
    if isinstance(result, (tuple, list)):
        return [array for part in result for array in values_of(part)]
    is_vector = scipy.sparse.issparse(result) and result.ndim == 1
    host = sp.asnumpy(result.tocoo() if is_vector else result)  # SciPy 1.13 has no 1-D csr
    return [host.toarray() if scipy.sparse.issparse(host) else np.asarray(host)]


def outcome(operation, A):
    """Run an operation to its end; a device may report a fault as late as the next wait."""
    try:
        return values_of(operation(sp, A))
    finally:
        sp.synchronize()


def same_values(got, want):
    return len(got) == len(want) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-9, equal_nan=True)
        for a, b in zip(got, want, strict=True)
    )


_INDEXING = {
    *("element", "all rows", "row slice", "column slice", "stepped slice", "chosen rows"),
    *("chosen columns", "chosen elements", "mask", "rows in turn", "overwrite", "insert"),
    "assign sparse",
}
_EXTREMA = {"max", "min 0", "argmax 1"}
_TIDYING = {"sort_indices", "sum_duplicates", "eliminate_zeros"}
# What a format, or one class of it, lacks.
UNSUPPORTED = {
    "bsr": {"count_nonzero", "spr", *_INDEXING},
    "dia": {"count_nonzero", "spr", *_INDEXING, *_EXTREMA, *_TIDYING},
    "lil": {"npz", "sqrt", "spr", *_EXTREMA, *_TIDYING},
    "coo_matrix": _INDEXING,
}


def supported(operations, make):
    """Yield the name, function and values of each operation that `make()`'s class should have."""
    A = make()
    lacking = UNSUPPORTED.get(A.format) or UNSUPPORTED.get(type(A).__name__, ())
    for name, operation in operations.items():
        if name not in lacking:
            yield name, operation, outcome(operation, make())


def untidy(format):
    """Return DENSE as a SciPy matrix with reversed rows, a duplicate and a stored zero."""
    row, col = np.nonzero(DENSE)
    data = np.r_[DENSE[row, col], 2.0, 0.0]
    data[0] -= 2
    row, col = np.r_[row, 0, 0], np.r_[col, 0, 4]
    if format == "coo":
        return scipy.sparse.coo_array((data, (row, col)))
    order = np.lexsort((-col, row))
    indptr = np.searchsorted(row[order], np.arange(N + 1))
    return getattr(scipy.sparse, f"{format}_array")((data[order], col[order], indptr))
