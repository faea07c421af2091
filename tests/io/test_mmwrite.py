"""Writing Matrix Market files that we and SciPy read back."""

import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALL_DTYPES, assert_same_storage, sample, whole_values

import npsparse as sp


def written(a, **options):
    file = io.BytesIO()
    sp.io.mmwrite(file, a, **options)
    return file.getvalue()


def read_dense(data, library=sp):
    A = sp.asnumpy(library.io.mmread(io.BytesIO(data)))
    return A.toarray() if scipy.sparse.issparse(A) else A


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_round_trip(device, rng, dtype):
    dense = whole_values(rng, (4, 5), dtype)
    for a in (sp.asarray(dense), sp.csc_matrix(dense), dense[::-1].copy()[::-1]):
        data = written(a)
        for library in (sp, scipy):
            np.testing.assert_array_equal(read_dense(data, library), dense.astype(complex))


def test_duplicates_zeros_and_order_are_kept(device, rng):
    a = sample(rng, (300, 900), "coo_matrix", complex, fill=0.6)
    assert_same_storage(sp.io.mmread(io.BytesIO(written(a))), a)


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from("dD"))
def test_every_bit_of_a_real_is_kept(values, dtype):
    a = np.array([values], dtype)
    assert read_dense(written(a)).tobytes() == a.tobytes()


@pytest.mark.parametrize(
    "a",
    [
        np.array([[2**63 - 1, -(2**63), 2**53 + 1]]),
        np.array([[2**64 - 1, 0]], np.uint64),
        np.array([[0.1, 1e-45, np.nan]], np.float32),
    ],
)
def test_every_digit_is_kept(a):
    np.testing.assert_array_equal(read_dense(written(sp.coo_array(a))), a)


def test_a_long_double_is_written_in_full():
    third = np.longdouble(1) / 3
    assert np.longdouble(written([[third]]).split()[-1].decode()) == third


def test_text():
    a = sp.coo_array([[0, 1234.5], [0.1, 0]])
    head = "%%MatrixMarket matrix coordinate real general\n"
    assert written(a).decode() == head + "%\n2 2 2\n1 2 1234.5\n2 1 0.1\n"
    assert written(a, comment="é\rb", precision=2).decode() == (
        head + "%é\n%b\n2 2 2\n1 2 1.2e+03\n2 1 1.0e-01\n"
    )


@pytest.mark.parametrize("make", [np.array, scipy.sparse.csr_array, sp.lil_array])
@pytest.mark.parametrize(
    ("values", "options", "kind"),
    [
        ([[1, 2], [2, 0]], {}, "integer symmetric"),
        ([[0, -2.5], [2.5, 0]], {}, "real skew-symmetric"),
        ([[1, 2j], [-2j, 0]], {}, "complex hermitian"),
        ([[np.inf, 2], [2, 0]], {"symmetry": "Symmetric"}, "real symmetric"),
        ([[1, 2], [2, 0]], {"symmetry": "general", "field": "real"}, "real general"),
        ([[1.0, 2], [3, 4]], {"field": "integer"}, "integer general"),
        ([[1, 2], [3, 4]], {"field": "complex"}, "complex general"),
        (np.array([[0, 255], [1, 0]], np.uint8), {}, "integer general"),
        (np.array([[0, 2**64 - 1], [1, 0]], np.uint64), {}, "unsigned-integer general"),
        (np.eye(100), {}, "real general"),
        (np.eye(100), {"symmetry": None}, "real symmetric"),
    ],
)
def test_field_and_symmetry(make, values, options, kind):
    data = written(make(np.array(values)), **options)
    assert " ".join(sp.io.mminfo(io.BytesIO(data))[4:]) == kind
    for library in (sp, scipy):
        np.testing.assert_array_equal(read_dense(data, library), values)


def test_a_pattern_and_a_lone_triangle():
    assert written(sp.csr_array([[0, 2], [3, 0]]), field="pattern").endswith(b"2 2 2\n1 2\n2 1\n")
    lower = sp.csr_array([[1, 0], [3, 0]])
    assert read_dense(written(lower, symmetry="symmetric")).tolist() == [[1, 3], [3, 0]]


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ([[1.5]], {"field": "integer"}, "cannot hold the value 1.5"),
        ([[-1]], {"field": "unsigned-integer"}, "cannot hold"),
        ([[1j]], {"field": "real"}, "imaginary"),
        ([[1]], {"field": "float"}, "Invalid field"),
        ([[1]], {"symmetry": "lower"}, "Invalid symmetry"),
        ([[1, 2]], {"symmetry": "symmetric"}, "square"),
        ([[1, 2], [3, 4]], {"symmetry": "symmetric"}, "would be lost"),
        ([[1, 2], [-2, 0]], {"symmetry": "skew-symmetric"}, "zero diagonal"),
        ([1, 2], {}, "two axes"),
        ([["a"]], {}, "dtype"),
        ("text", {}, "unknown matrix type"),
    ],
)
def test_a_refused_write_leaves_the_file(tmp_path, a, options, message):
    path = tmp_path / "m.mtx"
    path.write_text("before")
    with pytest.raises(ValueError, match=message):
        sp.io.mmwrite(path, a, **options)
    assert path.read_text() == "before"


@pytest.mark.parametrize("name", ["m.mtx", "m.mtx.gz"])
def test_a_write_that_fails_midway_leaves_the_file(tmp_path, monkeypatch, name):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    path = tmp_path / name
    path.write_text("before")
    monkeypatch.setattr("npsparse.io._writing.format_entries", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sp.io.mmwrite(path, [[1]])
    assert path.read_text() == "before" and list(tmp_path.iterdir()) == [path]


class Sipping(io.RawIOBase):
    taken = b""

    def write(self, data):
        self.taken += bytes(data[:3])
        return len(data[:3])


def test_targets(tmp_path):
    a = sp.eye_array(3)
    for name in ("m", "m.mtx.gz", "m.mtx.bz2"):
        sp.io.mmwrite(tmp_path / name, a)
    assert gzip.decompress((tmp_path / "m.mtx.gz").read_bytes()) == written(a)
    for name in ("m.mtx", "m.mtx.bz2"):
        assert (scipy.io.mmread(tmp_path / name) != a.get()).nnz == 0
    sp.io.mmwrite(sipping := Sipping(), a)
    assert sipping.taken == written(a)
    with pytest.raises(TypeError, match="binary"):
        sp.io.mmwrite(io.StringIO(), a)


@pytest.mark.parametrize("dtype", "BHIQ")
def test_unsigned_integers_get_scipys_field(dtype):
    a, file = np.ones((1, 2), dtype), io.BytesIO()
    scipy.io.mmwrite(file, a)
    assert written(a) == file.getvalue()
