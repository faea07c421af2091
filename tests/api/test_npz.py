"""npz files: SciPy's both ways, and damaged or hostile ones."""

import io
import os
import zipfile

import numpy as np
import pytest
import scipy.sparse
from oracle import BFLOAT16, assert_same, assert_same_storage, sample

import npsparse as sp
from npsparse._files.npz import _Archive

SAVED_FORMATS = ["csr", "csc", "coo", "dia", "bsr"]
VALID = {"format": b"csr", "shape": (2, 3), "data": [1.0], "indices": [2], "indptr": [0, 1, 1]}


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    file.seek(0)
    return file


@pytest.mark.parametrize("format", SAVED_FORMATS)
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("compressed", [True, False])
def test_files_are_scipys_both_ways(device, rng, format, kind, compressed):
    want = sample(rng, (4, 6), f"csr_{kind}", np.complex64).asformat(format)
    got = sp.load_npz(saved(scipy.sparse.save_npz, want, compressed))
    assert got.device == device
    assert_same(got, want)
    for matrix in (got, want):
        back = scipy.sparse.load_npz(saved(sp.save_npz, matrix, compressed))
        assert_same(got, back)
        if format in ("csr", "csc", "coo"):
            assert_same_storage(got, back)


@pytest.mark.parametrize(("shape", "format"), [((5,), "csr"), ((5,), "coo"), ((2, 3, 2), "coo")])
def test_other_numbers_of_axes(device, shape, format):
    want = sp.random_array(shape, density=0.6, format=format, rng=0)
    got = sp.load_npz(saved(sp.save_npz, want))
    assert type(got) is type(want)
    assert_same(got.toarray(), want.toarray().get())


@pytest.mark.parametrize("format", SAVED_FORMATS)
@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16])
def test_16_bit_floats_survive(device, format, dtype):
    values = np.array([[0.1, 0], [-np.inf, 3]], dtype)
    matrix = getattr(sp, f"{format}_array")(values)
    back = sp.load_npz(saved(sp.save_npz, matrix))
    assert back.toarray().get().tobytes() == values.tobytes()
    theirs = scipy.sparse.load_npz(saved(sp.save_npz, matrix))
    np.testing.assert_array_equal(theirs.toarray(), values.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "change",
    [
        {"indices": [3]},
        {"indices": [0.5]},
        {"indptr": [0, 2, 1]},
        {"indptr": [0, 1]},
        {"data": [1.0, 2.0]},
        {"data": ["text"]},
        {"data": np.array([None])},
        {"shape": (2, -3)},
        {"shape": (2.5, 3)},
        {"shape": (2**40, 3)},
        {"shape": np.ones(10**6, int)},
        {"format": b"nonsense"},
        {"format": b"coo"},
        {"format": b"coo", "row": [2], "col": [0]},
        {"format": b"bsr", "data": [[[1.0]]], "indices": [-1]},
        {"format": b"bsr", "data": np.ones((1, 1, 2)), "indices": [0]},
        {"format": b"dia", "data": [[1.0]], "offsets": [0, 1]},
        {"format": b"dia", "data": [[1.0]], "offsets": [2**32]},
    ],
    ids=lambda change: "-".join(change),
)
def test_invalid_contents_raise(device, change):
    assert sp.load_npz(saved(np.savez, **VALID)).nnz == 1
    with pytest.raises(ValueError):
        sp.load_npz(saved(np.savez_compressed, **VALID | change))


def test_sizes_are_refused_before_anything_is_inflated(monkeypatch):
    def with_header_only(length):
        file = saved(np.savez, format=b"coo", shape=(2, 2))
        with zipfile.ZipFile(file, "a") as archive:
            for name in ("data", "row", "col"):
                with archive.open(f"{name}.npy", "w") as member:
                    header = {"descr": "<i8", "fortran_order": False, "shape": (length,)}
                    np.lib.format.write_array_header_1_0(member, header)
        return file

    large = saved(sp.save_npz, sp.eye_array(10**4, format="csr"))
    assert sp.load_npz(large, max_bytes=None).nnz == 10**4
    read, sizes = _Archive.read, []

    def recording(*arguments, **options):
        sizes.append((array := read(*arguments, **options)).nbytes)
        return array

    monkeypatch.setattr(_Archive, "read", recording)
    with pytest.raises(ValueError, match="do not hold"):
        sp.load_npz(with_header_only(2**40), max_bytes=None)
    with pytest.raises(ValueError, match="max_bytes"):
        sp.load_npz(large, max_bytes=10**5)
    assert 0 < max(sizes) < 100


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_file_raises_or_is_read_right(rng, save):
    whole = saved(save, **VALID).getvalue()
    damaged = [whole[:length] for length in range(0, len(whole), 37)]
    for place in range(0, len(whole), 3):
        damaged.append(whole[:place] + bytes([rng.integers(256)]) + whole[place + 1 :])
    for content in damaged:
        try:
            matrix = sp.load_npz(io.BytesIO(content))
        except ValueError:
            continue
        assert matrix.get().toarray().tolist() == [[0, 0, 1], [0, 0, 0]]


def test_a_failed_save_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    sp.save_npz(tmp_path / "a", sp.eye(3))
    before = (tmp_path / "a.npz").read_bytes()

    def out_of_space(file, *arguments, **options):
        file.write(b"partial")
        raise OSError("no space left")

    monkeypatch.setattr(np, "savez_compressed", out_of_space)
    with pytest.raises(OSError, match="no space"):
        sp.save_npz(tmp_path / "a.npz", sp.eye(4))
    with pytest.raises(NotImplementedError):
        sp.save_npz(tmp_path / "a.npz", sp.lil_array((2, 2)))
    assert os.listdir(tmp_path) == ["a.npz"]
    assert (tmp_path / "a.npz").read_bytes() == before


def test_saving_follows_links_and_keeps_permissions(tmp_path):
    target, link = tmp_path / "target.npz", tmp_path / "link.npz"
    target.touch(0o600)
    link.symlink_to(target)
    sp.save_npz(str(link), sp.eye(3))
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert sp.load_npz(target).shape == (3, 3)
