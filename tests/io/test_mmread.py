"""Reading Matrix Market files: as people save them, and as they go wrong."""

import bz2
import gzip
import io
import os
import tracemalloc
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, assert_same_storage

import npsparse as sp

BANNER = "%%MatrixMarket matrix "
CLEAN = BANNER + "coordinate real general\n% a note\n2 3 3\n1 1 250.0\n2 2 -0.125\n1 3 4\n"
EXPECTED = [[250, 0, 4], [0, -0.125, 0]]


def read(text):
    return sp.io.mmread(io.BytesIO(text.encode() if isinstance(text, str) else text))


def column(field, words):
    return read(f"{BANNER}array {field} general\n{len(words)} 1\n" + "\n".join(words)).get()[:, 0]


SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "byte order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "tabs": CLEAN.replace(" ", "\t"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \t\n\n"),
    "indented": "".join("  " + line for line in CLEAN.splitlines(True)),
    "trailing spaces": CLEAN.replace("\n", " \n")[:-1],
    "no final newline": CLEAN[:-1],
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "one percent sign": CLEAN[1:],
    "spaced banner": CLEAN.replace("%%", "%% "),
    "double": CLEAN.replace("real", "double"),
    "fortran": CLEAN.replace("250.0", "2.5D+02").replace("-0.125", "-.125d0"),
    "plus": CLEAN.replace("2 3 3\n1 1 250", "+2 +3 +3\n+1 +1 +250"),
    "whole as real": CLEAN.replace("2 3 3\n1 1", "2e+00 3.0 0.3E1\n1.000 10e-1"),
    "leading zeros": CLEAN.replace("1 3 4", "0" * 30 + "1 003 04"),
    "utf-8 comment": CLEAN.replace("a note", "Gröbner 矩阵"),
    "latin-1 comment": CLEAN.replace("a note", "Gröbner").encode("latin-1"),
    "long comment": CLEAN.replace("a note", "x" * 100_000),
    "comments anywhere": "% title\n" + CLEAN.replace("3 3\n", "3 3 % size\n%\n") + "% end",
    "comment after an entry": CLEAN.replace("250.0", "250.0% first"),
    # Without the time, since these bytes name tests and all workers must collect the same names.
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "gzip in parts": gzip.compress(CLEAN[:60].encode()) + gzip.compress(CLEAN[60:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_matrix(spelling, tmp_path):
    text, path = SPELLINGS[spelling], tmp_path / "m.mtx"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    assert sp.io.mminfo(path) == (2, 3, 3, "coordinate", "real", "general")
    assert sp.io.mmread(path).get().toarray().tolist() == EXPECTED
    assert read(text).get().toarray().tolist() == EXPECTED


class Trickle:
    def __init__(self, data):
        self._file = io.BytesIO(data)

    def read(self, size):
        return self._file.read(1)


def test_sources(device, tmp_path):
    path = tmp_path / "m.mtx.gz"
    path.write_bytes(SPELLINGS["gzip"])
    with gzip.open(path, "rt") as text, path.open("rb") as binary:
        trickle, marked = Trickle(SPELLINGS["bzip2"]), io.StringIO("\ufeff" + CLEAN)
        for source in (path, str(path), os.fsencode(path), text, binary, trickle, marked):
            A = sp.io.mmread(source, spmatrix=False)
            assert (type(A), A.device) == (sp.coo_array, device)
            assert A.get().toarray().tolist() == EXPECTED
        assert not text.closed and not binary.closed
    with pytest.raises(FileNotFoundError):
        sp.io.mmread(tmp_path / "absent.mtx")
    with pytest.raises(TypeError, match="path or a file"):
        sp.io.mmread(3)


@pytest.mark.parametrize(
    "text",
    [
        "coordinate pattern symmetric\n3 3 2\n2 1\n3 3",
        "coordinate pattern skew-symmetric\n3 3 1\n2 1",
        "coordinate integer skew-symmetric\n3 3 2\n2 1 -7\n2 3 9223372036854775807",
        "coordinate unsigned-integer general\n1 1 2\n1 1 18446744073709551614\n1 1 0",
        "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 3",
        "coordinate real general\n0 0 0",
        "coordinate real general\n3000000000 2 1\n3000000000 2 -inf",
        "array real general\n2 3\n1\n2\n3\n4\n5\nnan",
        "array integer symmetric\n2 2\n1\n2\n3",
        "array real skew-symmetric\n3 3\n1\n2\n3",
        "array complex hermitian\n2 2\n1 0\n2 3\n4 0",
    ],
)
def test_every_kind_of_header_reads_as_in_scipy(device, text):
    data = f"{BANNER}{text}\n".encode()
    want = scipy.io.mmread(io.BytesIO(data))
    (assert_same if text.startswith("array") else assert_same_storage)(read(data), want)
    assert sp.io.mminfo(io.BytesIO(data)) == scipy.io.mminfo(io.BytesIO(data))


@given(st.lists(st.floats(), min_size=1), st.sampled_from(["{!r}", "{:+.17e}", "{:.25E}"]))
def test_reals_are_rounded_correctly(values, style):
    words = [style.format(value) for value in values]
    np.testing.assert_array_equal(column("real", words), values)
    np.testing.assert_array_equal(column("real", [w.replace("e", "D") for w in words]), values)


def test_extreme_reals():
    words = ["1e400", "-1e-400", "5D-324", "0.25-100", "1e99999999999999999999", "+Infinity"]
    assert column("real", words).tolist() == [np.inf, 0, 5e-324, 0.25e-100, np.inf, np.inf]


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1), st.sampled_from(["+f", "e", ".2f"]))
def test_whole_numbers_are_exact_in_any_spelling(values, style):
    assert column("integer", [format(Decimal(v), style) for v in values]).tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: .*without a banner"),
        ("2 3 3\n", "line 1: not a Matrix Market file"),
        (CLEAN.replace(" general", ""), "line 1: .*four words"),
        (CLEAN.replace(" ", "\xa0"), "line 1: .*no-break spaces"),
        (CLEAN.replace("real", "float"), "line 1: the field is 'float'"),
        (CLEAN.replace("matrix ", "vector "), "line 1: the object is 'vector'"),
        (BANNER + "array pattern general\n1 1\n", "line 1: .*pattern"),
        (BANNER + "array real general\n%\n", "line 3: .*ends before the size line"),
        (CLEAN.replace("2 3 3", "2 3"), "line 3: expected the size line"),
        (CLEAN.replace("2 3 3", "2 3 3 1"), "line 3: expected the size line"),
        (CLEAN.replace("2 3 3", "2 -3 3"), "line 3: expected the size line"),
        (CLEAN.replace("2 3 3", "2 3 1e30"), "line 3: expected the size line"),
        (CLEAN.replace("general", "symmetric"), "line 3: .*must be square"),
        (CLEAN.replace("2 3 3", "2 3 4"), "line 6: .*promises 4 entries, .*ends after 3"),
        (CLEAN.replace("2 3 3", "2 3 2"), "line 6: .*more entries"),
        (CLEAN.replace("2 3 3", "2 2 3"), "line 6: column 3 is outside 1 to 2"),
        (CLEAN.replace("1 1 2", "0 1 2"), "line 4: row 0 .*counts from 1"),
        (CLEAN.replace("1 1 2", "1.5 1 2"), "line 4: the row '1.5' is not a whole number"),
        (CLEAN.replace("real", "integer"), "line 5: the value '-0.125' is not a whole"),
        (CLEAN.replace("real", "complex"), "line 4: the imaginary part is missing"),
        (CLEAN.replace("real", "pattern"), "line 4: '250.0' is one number too many"),
        (CLEAN.replace("250.0", "250,5"), "line 4: .*'250,5' is not a number; .*point"),
        (CLEAN.replace("-0", "\u22120"), "line 5: .*outside ASCII"),
        (CLEAN.replace("250.0", "0x10"), "line 4: .*not a number"),
        (CLEAN.replace("250.0", "+-1"), "line 4: .*not a number"),
        (CLEAN.replace("250.0", "2\0"), r"line 4: .*'2\\x00' is not a number"),
        (CLEAN[:-1] + "e", "line 6: the value '4e' is not a number"),
        (CLEAN[:-2], "line 6: the value is missing"),
        (BANNER + "array real general\n2 2\n1 2\n3 4\n", "line 3: '2' is one number too many"),
        (BANNER + "array integer general\n1 1\n9223372036854775808", "line 3: .*out of range"),
        (BANNER + "array unsigned-integer general\n1 1\n-1", "line 3: .*out of range"),
        (BANNER + "array complex hermitian\n2 2\n1 0\n2 3\n\n4 5", "line 6: .*real diagonal"),
        (BANNER + "coordinate real skew-symmetric\n2 2 1\n%\n2 2 1", "line 4: .*zero diagonal"),
        (BANNER + "array integer skew-symmetric\n2 2\n-9223372036854775808", "line 3: .*negative"),
        (
            BANNER + "coordinate real symmetric\n3 3 3\n2 1 5\n\n1 3 1\n1 2 5\n",
            r"line 6: entry \(1, 2\) mirrors the one on line 3",
        ),
        (SPELLINGS["gzip"][:-6], "cut short or damaged"),
        (SPELLINGS["gzip"][:-8] + bytes(8), "cut short or damaged"),
        (SPELLINGS["bzip2"][:40] + bytes(80), "cut short or damaged"),
    ],
)
def test_errors_give_the_line_and_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_long_file_and_its_first_error(rng):
    count = 300_000
    rows = rng.integers(1, 1000, count)
    lines = [f"{row} 1 {k}\n" + "\n" * (k % 1000 == 0) for k, row in enumerate(rows.tolist())]
    header = f"{BANNER}coordinate integer general\n999 1 {count}\n"
    A = read(header + "".join(lines)).get()
    np.testing.assert_array_equal([A.row, A.data], [rows - 1, np.arange(count)])
    lines[250_001] = lines[260_001] = "x\n"
    with pytest.raises(ValueError, match=f"line {2 + 250_002 + 251}: "):
        read(header + "".join(lines))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text", ["coordinate real general\n9 9 4e18\n1 1 1", "array real general\n3e9 3e9\n1"]
)
def test_a_lying_header_is_refused_without_allocating(tmp_path, text, pack):
    path = tmp_path / "m.mtx"
    path.write_bytes(pack((BANNER + text).encode()))
    mmread = sp.io.mmread
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="the header promises"):
            mmread(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def collection():
    folder = os.environ.get("NPSPARSE_MATRICES")
    return sorted(Path(folder).rglob("*.mtx*")) if folder else []


@pytest.mark.parametrize("path", collection(), ids=lambda path: path.name)
def test_real_files_read_as_in_scipy_and_survive_a_round_trip(path, tmp_path):
    want = scipy.io.mmread(path)
    A = sp.io.mmread(path)
    (assert_same if isinstance(want, np.ndarray) else assert_same_storage)(A, want)
    *_, field, symmetry = info = sp.io.mminfo(path)
    assert info == scipy.io.mminfo(path)
    sp.io.mmwrite(tmp_path / "m.mtx", A, field=field, symmetry=symmetry)
    again = sp.io.mmread(tmp_path / "m.mtx").get()
    assert (again != want).sum() == 0 and again.size == want.size
