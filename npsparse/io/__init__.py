"""Matrix Market files, as in `scipy.io`."""

from npsparse._compat import publish as _publish
from npsparse.io._reading import mminfo, mmread
from npsparse.io._writing import mmwrite

__all__ = ["mminfo", "mmread", "mmwrite"]

_publish(__name__)
