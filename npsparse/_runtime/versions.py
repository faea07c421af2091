"""Everything that depends on which Python, NumPy or SciPy is installed.

npsparse runs on Python 3.10 beside NumPy 1.26 and SciPy 1.13, and every later release. No other
module looks at a version, or imports a name that one of those lacks.
"""

import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import scipy.sparse

__all__ = ["byte_bounds", "normalize_axis_index", "normalize_axis_tuple"]


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


_NUMPY, _SCIPY = _release(np.__version__), _release(scipy.__version__)

#: Before NumPy 2, a scalar beside an array counts as the smallest dtype that holds its value.
PROMOTES_BY_VALUE = _NUMPY < (2, 0)
#: Before NumPy 2, a complex number has the sign of its first part that is not zero.
COMPLEX_SIGN_IS_REAL = _NUMPY < (2, 0)
#: Before NumPy 2, the inverse that `np.unique` gives is flat.
INVERSE_IS_FLAT = _NUMPY < (2, 0)
#: Before NumPy 2.1, `__dlpack__` takes only `stream`.
DLPACK_TAKES_OPTIONS = _NUMPY >= (2, 1)
#: The value of `np.array`'s `copy` that copies only if it must.
COPY_IF_NEEDED = None if _NUMPY >= (2, 0) else False

#: Before 1.17, SciPy's lil, dok, dia and bsr lack operations, or answer in other formats.
BUILDERS_NEED_BACKPORTS = _SCIPY < (1, 17)
#: Before 1.17, some of SciPy's routines refuse int64 indices, or give a matrix for an array.
ROUTINES_NEED_BACKPORTS = _SCIPY < (1, 17)
#: A csr_array can have one axis.
HAS_1D_CSR = _SCIPY >= (1, 14)
#: csr matrices joined side by side have int64 indices if one of them has.
JOINS_KEEP_INDEX_DTYPE = _SCIPY >= (1, 15)
#: Up to 1.17, SciPy casts a sum along an axis to `dtype`; later it casts the terms, as NumPy does.
SUM_CASTS_TERMS = _SCIPY >= (1, 18)
#: Norms of real values are double, but for the Frobenius and the spectral one.
NORMS_IN_DOUBLE = _SCIPY >= (1, 18)
#: `kron` and its like warn that dense operands will give an array, not a matrix.
WARNS_OF_DENSE_INPUT = _SCIPY >= (1, 18)
#: A pickled LinearOperator must hold an array of its library, which earlier ones did not store.
OPERATOR_PICKLES_NEED_LIBRARY = _SCIPY >= (1, 18)

# Python 3.10 lacks it, and only a type checker needs its meaning.
if TYPE_CHECKING:
    from typing_extensions import Self as Self
else:
    Self = Any

if TYPE_CHECKING or _NUMPY >= (2, 0):
    from numpy.lib.array_utils import byte_bounds, normalize_axis_index, normalize_axis_tuple
else:
    from numpy import byte_bounds
    from numpy.core.numeric import normalize_axis_index, normalize_axis_tuple


def numpy_functions(*names: str) -> list[Callable[..., Any]]:
    """Return those of the named functions that this NumPy has."""
    return [getattr(np, name) for name in names if hasattr(np, name)]


# What a public class derives from, so that SciPy takes it for a sparse array or matrix.
if TYPE_CHECKING:
    from scipy.sparse import sparray as SciPyArray
    from scipy.sparse import spmatrix as SciPyMatrix
elif _SCIPY >= (1, 16):
    from scipy._lib._sparse import SparseABC

    @SparseABC.register
    class SciPyArray(scipy.sparse.sparray):
        pass

    @SparseABC.register
    class SciPyMatrix(scipy.sparse.spmatrix):
        pass

else:
    # Here `issparse` accepts only subclasses. The deprecated names that they inherit, such as `A`,
    # work through our methods.
    from scipy.sparse._base import _spbase

    class SciPyArray(scipy.sparse.sparray, _spbase):
        @property
        def set_shape(self) -> NoReturn:
            # SciPy's would replace `__dict__`, which holds only part of our state.
            raise AttributeError("a sparse array has no set_shape; use reshape")

    class SciPyMatrix(scipy.sparse.spmatrix, _spbase):
        pass


def has_scipy(release: str) -> bool:
    """Return whether the installed SciPy is `release`, such as "1.15", or a later one."""
    return _release(release) <= _SCIPY


def require_scipy(release: str, feature: str) -> None:
    """Raise unless `has_scipy(release)`."""
    if not has_scipy(release):
        raise NotImplementedError(
            f"{feature} needs SciPy {release} or later, and {scipy.__version__} is installed"
        )


def scipy_class(format: str, is_array: bool, ndim: int = 2) -> Any:
    """Return SciPy's class, or raise if it cannot yet hold `ndim` axes."""
    if ndim > 2:
        require_scipy("1.15", f"converting a {ndim}-D coo_array to SciPy's")
    elif ndim == 1 and format == "csr":
        require_scipy("1.14", "converting a 1-D csr_array to SciPy's")
    return getattr(scipy.sparse, f"{format}_{'array' if is_array else 'matrix'}")


_ROUTINES_SINCE = {
    "yen": "1.14",
    "is_sptriangular": "1.15",
    "spbandwidth": "1.15",
    "funm_multiply_krylov": "1.17",
}
# The keywords' names before SciPy 1.15.
_RENAMED = {
    "svds": {"rng": "random_state"},
    "min_weight_full_bipartite_matching": {"biadjacency": "biadjacency_matrix"},
}


def scipy_routine(package: ModuleType, name: str) -> Callable[..., Any]:
    """Return a routine of `linalg` or `csgraph`, or one that says which SciPy has it."""
    if has_scipy(_ROUTINES_SINCE[name]):
        return getattr(package, name)

    def missing(*arguments: object, **keywords: object) -> None:
        require_scipy(_ROUTINES_SINCE[name], name)

    missing.__name__, missing.__module__ = name, package.__name__
    return missing


def installed_keywords(routine: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Return a routine's keywords as the installed SciPy spells them, if it has the routine."""
    name = routine.__name__
    if name in _ROUTINES_SINCE:
        require_scipy(_ROUTINES_SINCE[name], name)
    renamed = _RENAMED.get(name, {}) if _SCIPY < (1, 15) else {}
    return {renamed.get(keyword, keyword): value for keyword, value in keywords.items()}


#: Working one out takes as long as several small products.
signature_of = cache(inspect.signature)


def bound_arguments(
    routine: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> dict[str, Any]:
    """Return the arguments of an iterative routine by name, as the installed SciPy takes them."""
    keywords, signature = installed_keywords(routine, keywords), signature_of(routine)
    lacks_rng = _SCIPY < (1, 17) and routine.__name__ in ("eigs", "eigsh")
    rng = keywords.pop("rng", None) if lacks_rng else None
    given = dict(signature.bind(*arguments, **keywords).arguments)
    if rng is not None and given.get("v0") is None:
        given["v0"] = np.random.default_rng(rng).uniform(-1, 1, given["A"].shape[0])
    if _SCIPY < (1, 14) and "atol" in signature.parameters and "rtol" in signature.parameters:
        given.setdefault("atol", 0.0)  # where None, the default, warns
    return given
