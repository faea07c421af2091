"""Dense BLAS operators on the device, with the signatures of `scipy.linalg.blas`."""

from npsparse._compat import publish as _publish
from npsparse.blas._linear import Linear, linear
from npsparse.blas._spr import dspr, spr, sspr

__all__ = ["Linear", "dspr", "linear", "spr", "sspr"]

_publish(__name__)
