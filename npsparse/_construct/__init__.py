"""The functions of `scipy.sparse` that make matrices, or take them apart.

Those whose result's class depends on their arguments pass through here, to be typed by the stub.
"""

# ruff: noqa: F401
from npsparse._construct.axes import expand_dims, matrix_transpose, permute_dims, swapaxes
from npsparse._construct.diagonal import diags, diags_array, eye, eye_array, identity, spdiags
from npsparse._construct.extraction import tril, triu
from npsparse._construct.kronecker import kron, kronsum
from npsparse._construct.sampling import rand, random, random_array
from npsparse._construct.stacking import block_array, block_diag, bmat, hstack, vstack
