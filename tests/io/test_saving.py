"""A save reaches whoever has the file, and a failed one leaves it alone."""

import errno
import io
import os
import shutil
from itertools import product

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp

G = np.array([[0, 1.5, 0], [0.25, 0, 2], [0, 3.75, 0.5]])
KINDS = [("a.npz", sp.save_npz, sp.load_npz), ("a.mtx.gz", sp.io.mmwrite, sp.io.mmread)]


@pytest.mark.parametrize(("name", "save", "load"), KINDS)
@pytest.mark.parametrize("before", [b"", b"x" * 9999], ids=["shorter", "longer"])
def test_a_save_reaches_an_open_handle_and_a_hard_link(tmp_path, name, save, load, before):
    path = tmp_path / name
    path.write_bytes(before)
    with path.open("rb") as handle:
        save(path, sp.csr_array(G))
        assert_array_equal(load(handle).get().toarray(), G)
    os.link(path, tmp_path / "link")
    save(path, sp.csr_array(G.T))
    assert_array_equal(load(tmp_path / "link").get().toarray(), G.T)
    assert sorted(os.listdir(tmp_path)) == [name, "link"]


@pytest.mark.parametrize(
    ("mark", "read"),
    [
        (lambda path: os.chown(path, -1, 1234), lambda path: path.stat().st_gid),
        (lambda path: os.chown(path, 1234, -1), lambda path: path.stat().st_uid),
        (lambda path: os.setxattr(path, "user.origin", b"run 7"), os.listxattr),
    ],
    ids=["group", "owner", "attribute"],
)
def test_a_save_keeps_what_the_file_system_knows_of_a_file(tmp_path, mark, read):
    path = tmp_path / "a.npz"
    path.touch()
    try:
        mark(path)
    except OSError as error:
        pytest.skip(f"this user or file system cannot set it: {error}")
    before = read(path)
    sp.save_npz(path, sp.csr_array(G))
    assert read(path) == before
    assert_array_equal(sp.load_npz(path).get().toarray(), G)


@pytest.fixture
def linked(tmp_path):
    path = tmp_path / "a.npz"
    path.write_bytes(b"before")
    os.link(path, tmp_path / "link")
    return path


@pytest.mark.parametrize("step", [(np, "savez_compressed"), (os, "posix_fallocate")])
def test_a_full_disk_leaves_a_linked_file(linked, monkeypatch, step):
    def no_space(*arguments, **options):
        raise OSError(errno.ENOSPC, "no space left")

    monkeypatch.setattr(*step, no_space)
    with pytest.raises(OSError, match="no space"):
        sp.save_npz(linked, sp.csr_array(G))
    assert linked.read_bytes() == b"before"


def test_ctrl_c_while_a_linked_file_is_overwritten_leaves_it_whole(linked, monkeypatch):
    def interrupted(draft, file):
        monkeypatch.undo()
        file.write(draft.read(10))
        raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "copyfileobj", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sp.save_npz(linked, sp.csr_array(G))
    assert_array_equal(sp.load_npz(linked).get().toarray(), G)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "symmetry", ["AUTO", "general", "symmetric", "skew-symmetric", "hermitian"]
)
def test_mmread_takes_what_scipy_writes(symmetry):
    matrices = [[[1 + 1j, 2j], [-2j, 3]], [[1, 2], [-2, 3]], [[np.inf, 0], [np.nan, -1e-310]]]
    matrices += [np.eye(2, dtype=bool), np.eye(2, dtype=np.longdouble), np.zeros((2, 2)), [[7]]]
    fields, forms = (None, "pattern", "complex"), (np.array, scipy.sparse.coo_array)
    for values, field, form in product(matrices, fields, forms):
        file = io.BytesIO()
        scipy.io.mmwrite(file, form(np.array(values)), "a\n\nb", field, symmetry=symmetry)
        try:
            theirs = scipy.io.mmread(io.BytesIO(file.getvalue()))
        except ValueError:
            continue
        ours = sp.io.mmread(io.BytesIO(file.getvalue())).get()
        if form is not np.array:
            ours, theirs = ours.toarray(), theirs.toarray()
        assert_array_equal(ours, theirs, file.getvalue().decode())
