"""The `bench` command, and the check on which it and the benchmarks rest."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import npsparse as sp
from npsparse._cli import bench, main
from npsparse._cli.bench import inputs
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.timing import measure


@pytest.fixture
def folder(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(bench, "measure", lambda contender: measure(contender, seconds=0))
    for name, shape in ("square", (30, 30)), ("wide", (10, 40)):
        matrix = scipy.sparse.random_array(shape, density=0.2, random_state=rng)
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", matrix)
    return tmp_path


def test_files_are_checked_and_timed_except_on_a_simulator(device, folder, capsys):
    with sp.use_device(device):
        assert main(["bench", str(folder)]) == 0
    printed = capsys.readouterr().out
    assert printed.count(" ok |") == 2
    assert ("geometric mean" in printed) == (device == "cpu")


def test_a_wrong_product_fails_the_command(folder, monkeypatch, capsys):
    monkeypatch.setattr(bench, "matmul", lambda a, b: 2 * (a @ b))
    assert main(["bench", str(folder / "wide.mtx")]) == 1
    assert "WRONG" in capsys.readouterr().out


@pytest.mark.parametrize("text", [None, "", "not a matrix"])
def test_a_bad_file_is_named(tmp_path, capsys, text):
    if text is not None:
        (tmp_path / "bad.mtx").write_text(text)
    assert main(["bench", str(tmp_path / "bad.mtx")]) == 2
    assert "bad.mtx" in capsys.readouterr().err


def test_the_check_allows_rounding_and_nothing_more():
    a = inputs.uniform(50, 4)
    product = a @ a
    assert is_product(product * (1 + 1e-16), a, a) and is_product(product * (1 + 4e-16), a, a)
    for wrong in 0, np.nan, np.inf, product.data[7] * (1 + 1e-9):
        changed = product.copy()
        changed.data[7] = wrong
        assert not is_product(changed, a, a)


def test_the_first_reference_case_has_its_stated_size():
    a, b = inputs.REFERENCE_CASES["P-01"]()
    assert (a @ b).nnz == inputs.count_terms(a, b) == 315_472
