"""The core operators in their plain form: on bare arrays, and without SciPy's tidying up."""

from npsparse._compat import publish as _publish
from npsparse.ops._plain import sort_indices, spgemm, to_dense
from npsparse.ops._plan import SpGEMMPlan

__all__ = ["SpGEMMPlan", "sort_indices", "spgemm", "to_dense"]

_publish(__name__)
