"""The table of NumPy functions that have kernels."""

import inspect
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from npsparse._ascend.strided import Function

_F = TypeVar("_F", bound=Function)

#: What a function returns for an `np.matrix`: a plain array, a matrix, or a matrix in which a
#: reduced axis stays.
ForMatrix: TypeAlias = Literal["array", "matrix", "reduction"]


class Implementation(NamedTuple):
    run: Function
    parameters: tuple[str, ...]
    positional: int
    arrays: int
    for_matrix: ForMatrix


FUNCTIONS: dict[Function, Implementation] = {}


def implements(
    *functions: Function, arrays: int = 1, for_matrix: ForMatrix = "array"
) -> Callable[[_F], _F]:
    """Register the device's version of NumPy functions.

    Its parameters have NumPy's names and order; a call that uses any other goes to the host, as
    does one that raises NoKernel. The first `arrays` arrive as plain arrays on the device. If there
    are none, the device itself comes first.
    """

    def register(run: _F) -> _F:
        parameters = list(inspect.signature(run).parameters.values())[arrays == 0 :]
        names = tuple(parameter.name for parameter in parameters)
        positional = sum(parameter.kind != parameter.KEYWORD_ONLY for parameter in parameters)
        for function in functions:
            FUNCTIONS[function] = Implementation(run, names, positional, arrays, for_matrix)
        return run

    return register
