"""For tests whose oracle, the installed SciPy or NumPy, may be too old to give today's answer."""

import numpy as np
import pytest
import scipy.sparse


def has_scipy(release):
    return np.lib.NumpyVersion(scipy.__version__) >= f"{release}.0rc1"


def has_numpy(release):
    return np.lib.NumpyVersion(np.__version__) >= f"{release}.0rc1"


def needs_scipy(release):
    return pytest.mark.skipif(
        not has_scipy(release), reason=f"the oracle is SciPy {release} or later"
    )


def needs_numpy(release):
    return pytest.mark.skipif(
        not has_numpy(release), reason=f"the oracle is NumPy {release} or later"
    )


def in_todays_class(want, got):
    """Convert an older SciPy's sparse answer, whose class has changed since, to that of ours."""
    if has_scipy("1.17") or not scipy.sparse.issparse(want):
        return want
    return getattr(scipy.sparse, type(got).__name__)(want)
