"""A typical call of each public name, for the coverage page. By default it takes one matrix."""

import inspect
import io
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

import npsparse as sp

N = 6
_VALUES = (4 * np.eye(N) + np.eye(N, k=1) + np.eye(N, k=-1)) / 8


class Operands:
    """Fresh operands on the current device. The matrix is symmetric and positive definite."""

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype
        self.host = scipy.sparse.csr_array(_VALUES.astype(dtype))

    def matrix(self) -> Any:
        return sp.csr_array(self.host)

    def dense(self) -> Any:
        return sp.asarray(_VALUES, self.dtype)

    def vector(self, length: int = N) -> Any:
        return sp.asarray(np.arange(1, length + 1), self.dtype)

    def file(self, write: Callable[[Any, Any], Any]) -> io.BytesIO:
        file = io.BytesIO()
        write(file, self.host)
        return io.BytesIO(file.getvalue())


Arguments = Callable[[Operands], tuple[Any, ...]]


def _by_name(groups: dict[str, Arguments]) -> dict[str, Arguments]:
    return {name: make for names, make in groups.items() for name in names.split()}


def _predecessors(o: Operands) -> Any:
    return scipy.sparse.csgraph.shortest_path(o.host, return_predecessors=True)[1]


_FUNCTION_ARGUMENTS = _by_name(
    {
        "asarray": lambda o: (_VALUES,),
        "block_array bmat": lambda o: ([[o.matrix(), None], [None, o.matrix()]],),
        "block_diag hstack vstack": lambda o: ([o.matrix(), o.matrix()],),
        "diags diags_array": lambda o: (o.vector(),),
        "spdiags": lambda o: (o.vector(), 0, N, N),
        "eye eye_array identity": lambda o: (N,),
        "get_index_dtype": lambda o: (o.matrix().indices,),
        "kron kronsum spgemm SpGEMMPlan matmul": lambda o: (o.matrix(), o.matrix()),
        "masked_matmul": lambda o: (o.matrix(), o.matrix(), o.matrix()),
        "topk_matmul": lambda o: (o.matrix(), o.matrix(), 2),
        "topk mean_var": lambda o: (o.matrix(), 1),
        "sddmm": lambda o: (o.matrix(), o.dense(), o.dense()),
        "rand random": lambda o: (N, N, 0.5),
        "random_array": lambda o: ((10 * N, N),),
        "swapaxes": lambda o: (o.matrix(), 0, 1),
        "save_npz mmwrite": lambda o: (io.BytesIO(), o.matrix()),
        "load_npz": lambda o: (o.file(scipy.sparse.save_npz),),
        "mmread mminfo": lambda o: (o.file(sp.io.mmwrite),),
        "sort_indices": lambda o: (o.matrix().indptr, o.matrix().indices),
        "to_dense": lambda o: (((a := o.matrix()).data, a.indices, a.indptr), a.shape, "csr"),
        "spr sspr dspr": lambda o: (3, 2.0, o.vector(3), o.vector(6)),
        "linear": lambda o: (o.dense().astype(np.float16), o.dense().astype(np.float16)),
        "Linear": lambda o: (o.dense().astype(np.float16),),
        "csgraph_from_dense csgraph_masked_from_dense": lambda o: (o.dense(),),
        "bicg bicgstab cg cgs gcrotmk gmres lgmres lsmr lsqr minres qmr tfqmr "
        "spsolve expm_multiply": lambda o: (o.matrix(), o.vector()),
        "spsolve_triangular": lambda o: (sp.tril(o.matrix(), format="csr"), o.vector()),
        "eigs eigsh svds matrix_power": lambda o: (o.matrix(), 2),
        "lobpcg": lambda o: (o.matrix(), o.vector().reshape(N, 1)),
        "funm_multiply_krylov": lambda o: (np.square, o.matrix(), o.vector()),
        "LaplacianNd": lambda o: ((2, 3),),
        "LinearOperator": lambda o: ((N, N), o.matrix().dot),
        "breadth_first_order breadth_first_tree depth_first_order depth_first_tree": lambda o: (
            o.matrix(),
            0,
        ),
        "construct_dist_matrix": lambda o: (o.matrix(), _predecessors(o)),
        "reconstruct_path": lambda o: (o.matrix(), _predecessors(o)[0]),
        "csgraph_from_masked": lambda o: (np.ma.masked_equal(_VALUES, 0),),
        "maximum_flow": lambda o: ((8 * o.matrix()).astype(np.int32), 0, 1),
        "yen": lambda o: (o.matrix(), 0, 2, 1),
    }
)

_METHOD_ARGUMENTS = _by_name(
    {
        "asformat": lambda o: ("csc",),
        "astype": lambda o: (np.complex128,),
        "dot maximum minimum multiply tensordot": lambda o: (o.matrix(),),
        "getcol getrow getrowview power": lambda o: (2,),
        "reshape resize set_shape": lambda o: ((N // 2, 2 * N),),
        "setdiag": lambda o: (o.vector(),),
        "spr": lambda o: (2.0, o.vector()),
        "to_device": lambda o: ("cpu",),
        "fromkeys": lambda o: ([(0, 0)],),
        "update": lambda o: ({(0, 0): 1},),
        "pop setdefault": lambda o: ((0, 0), 1),
    }
)

OPERATORS: dict[str, tuple[Callable[..., Any], Arguments]] = {
    "-A": (operator.neg, lambda o: ()),
    "abs(A)": (abs, lambda o: ()),
    "round(A)": (round, lambda o: ()),
    "A + B": (operator.add, lambda o: (o.matrix(),)),
    "A - B": (operator.sub, lambda o: (o.matrix(),)),
    "A * B": (operator.mul, lambda o: (o.matrix(),)),
    "A / B": (operator.truediv, lambda o: (o.matrix(),)),
    "A @ B": (operator.matmul, lambda o: (o.matrix(),)),
    "A == B": (operator.eq, lambda o: (o.matrix(),)),
    "A < B": (operator.lt, lambda o: (o.matrix(),)),
    "A + dense": (operator.add, lambda o: (o.dense(),)),
    "A @ dense": (operator.matmul, lambda o: (o.dense(),)),
    "dense @ A": (lambda a, x: x @ a, lambda o: (o.dense(),)),
    "A * 2": (operator.mul, lambda o: (2,)),
    "A *= 2": (operator.imul, lambda o: (2,)),
    "A / 2": (operator.truediv, lambda o: (2,)),
    "A ** 2": (operator.pow, lambda o: (2,)),
    "A[key]": (operator.getitem, lambda o: (([3, 1], slice(1, 4)),)),
    "A[key] = x": (operator.setitem, lambda o: (([3, 1], slice(1, 4)), 2)),
}


def function_call(module: Any, name: str, operands: Operands) -> Callable[[], Any]:
    """Return the call with its operands made, so that a profile sees only the call itself."""
    make = _FUNCTION_ARGUMENTS.get(name, lambda o: (o.matrix(),))
    takes_dtype = name in ("eye", "eye_array", "identity", "rand", "random", "random_array")
    options = {"dtype": operands.dtype} if takes_dtype else {}
    return partial(getattr(module, name), *make(operands), **options)


def method_call(cls: Any, name: str, operands: Operands) -> Callable[[], Any] | None:
    """As `function_call`, for a method, property or operator; None for anything else."""
    # With its columns reversed, the matrix gives the sorting methods something to do.
    unsorted = operands.host[:, ::-1]
    matrix = cls(unsorted.T if cls.__name__.startswith("csc") else unsorted)
    if name in OPERATORS:
        if "[" in name and (matrix.format in ("dia", "bsr") or cls is sp.coo_matrix):
            return None
        function, make = OPERATORS[name]
        return partial(function, matrix, *make(operands))
    if name in ("T", "mT", "real", "imag"):
        return partial(getattr, matrix, name)
    if not inspect.isroutine(getattr(cls, name)):
        return None
    return partial(getattr(matrix, name), *_METHOD_ARGUMENTS.get(name, lambda o: ())(operands))
