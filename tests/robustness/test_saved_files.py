"""Files that a release wrote must open in every later one.

saved/VERSION/ holds them. Running this file adds the present version's; never change older ones.
"""

import pickle
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import npsparse as sp

SAVED = Path(__file__).with_name("saved")
VALUES = np.array([[1.5, 0, 0, -2], [0, 0, 3, 0]])
NPZ_FORMATS = ["csr", "csc", "coo", "dia", "bsr"]
DTYPES = {"float64": np.float64, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
SHAPES = {"2d": (2, 4), "1d": (8,), "3d": (2, 2, 2)}


def cases(formats):
    """Return the names of the files: a class, a dtype and a number of axes."""
    names = [f"{format}_{kind}-float64-2d" for format in formats for kind in ("array", "matrix")]
    names += [f"{format}_array-{half}-2d" for format in formats for half in ("float16", "bfloat16")]
    return [*names, "csr_array-float64-1d", "coo_array-float64-1d", "coo_array-float64-3d"]


def parsed(name):
    cls, dtype, shape = name.split("-")
    return getattr(sp, cls), VALUES.reshape(SHAPES[shape]).astype(DTYPES[dtype])


def assert_holds(matrix, name):
    cls, values = parsed(name)
    assert (type(matrix), matrix.dtype) == (cls, values.dtype), name
    assert_array_equal(matrix.toarray().get().astype(float), values.astype(float), name)


def save(folder):
    def made(name):
        cls, values = parsed(name)
        return cls(values, device="cpu")

    folder.mkdir(parents=True)
    for name in cases(NPZ_FORMATS):
        sp.save_npz(folder / f"{name}.npz", made(name))
    matrices = {name: made(name) for name in cases([*NPZ_FORMATS, "lil", "dok"])}
    (folder / "matrices.pickle").write_bytes(pickle.dumps(matrices, protocol=4))


@pytest.fixture(params=sorted(folder.name for folder in SAVED.glob("*")))
def release(request):
    return SAVED / request.param


def test_npz_files_open(device, release):
    paths = list(release.glob("*.npz"))
    assert paths
    for path in paths:
        assert_holds(sp.load_npz(path), path.stem)


def test_pickles_open(release):
    matrices = pickle.loads((release / "matrices.pickle").read_bytes())
    assert matrices
    for name, matrix in matrices.items():
        assert_holds(matrix, name)


if __name__ == "__main__":
    save(SAVED / sp.__version__)
