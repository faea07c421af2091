"""Matrix Market files, as in `scipy.io`."""

from npsparse.io._reading import mminfo, mmread
from npsparse.io._writing import mmwrite

__all__ = ["mminfo", "mmread", "mmwrite"]
