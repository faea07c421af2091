"""Seeded fuzzing of the Matrix Market reader. NPSPARSE_FUZZ_SCALE makes the runs longer."""

import gzip
import io
import os
import random
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import npsparse as sp

ROOT = Path(__file__).parents[2]
SCALE = int(os.environ.get("NPSPARSE_FUZZ_SCALE", "1"))
SEEDS = [
    b"%%MatrixMarket matrix " + text
    for text in (
        b"coordinate real general\n% note\n2 3 3\n1 1 2.5D+02\n2 2 -0.125\n1 3 4\n",
        b"coordinate pattern symmetric\r\n3 3 3\r\n2 1\r\n1 3\r\n3 3",
        b"coordinate integer skew-symmetric\n3 3 2\n2 1 1e+05\n\n3 1 -9223372036854775807\n",
        b"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
        b"array unsigned-integer general\n2 1\n1\n2\n",
    )
]
FRAGMENTS = [b" ", b"\n", b"\r", b"%", b"-", b"0", b"3", b"e9", b"e18", b"\xff\xfe", b"\0"]


@pytest.mark.slow
def test_the_parser_under_sanitizers(tmp_path):
    program, cases = tmp_path / "fuzz", 50_000 * SCALE
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = ["-std=c++17", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = ["tests/native/matrix_market_fuzz.cpp", "src/io/lines.cpp", "src/io/numbers.cpp"]
    subprocess.run([*compiler, *flags, "-I.", *sources, "-o", program], check=True, cwd=ROOT)

    outcome = subprocess.run([program, "1", str(cases)], capture_output=True, check=False)

    assert outcome.returncode == 0, (outcome.stdout + outcome.stderr).decode(errors="replace")
    assert 0.1 < int(outcome.stdout.split()[0]) / cases < 0.9


def mutated(chance, data):
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(data) + 1)
        data = data[:at] + chance.choice([b"", *FRAGMENTS]) + data[at + chance.randrange(3) :]
    return data


def test_a_damaged_file_gives_a_valid_matrix_or_a_line_number():
    chance, cases, accepted = random.Random(1), 3000 * SCALE, 0
    for _ in range(cases):
        data = mutated(chance, chance.choice(SEEDS))
        if chance.random() < 0.2:
            data = mutated(chance, gzip.compress(data, mtime=0))
        try:
            A = sp.io.mmread(io.BytesIO(data)).get()
        except ValueError as error:
            assert str(error).startswith("line "), data
            continue
        accepted += 1
        assert A.shape == sp.io.mminfo(io.BytesIO(data))[:2], data
        if not isinstance(A, np.ndarray):
            assert (A.row < A.shape[0]).all() and (A.col < A.shape[1]).all(), data
    assert 0.1 < accepted / cases < 0.9
