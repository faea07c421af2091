"""The core operators in their plain form, and fused ones that SciPy lacks."""

from npsparse._compat import publish as _publish
from npsparse.ops._plain import sort_indices, spgemm, to_dense
from npsparse.ops._plan import SpGEMMPlan
from npsparse.ops._products import masked_matmul, matmul, sddmm, topk_matmul
from npsparse.ops._rows import mean_var, softmax, topk

__all__ = [
    "SpGEMMPlan",
    "masked_matmul",
    "matmul",
    "mean_var",
    "sddmm",
    "softmax",
    "sort_indices",
    "spgemm",
    "to_dense",
    "topk",
    "topk_matmul",
]

_publish(__name__)
