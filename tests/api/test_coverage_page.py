"""docs/reference/coverage.md says what the code does today."""

import importlib
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
def test_the_page_is_current(simulator, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    generator = importlib.import_module("coverage_page")
    committed = generator.PAGE.read_text(encoding="utf-8")
    if generator.SCIPY_RELEASE not in committed:
        pytest.skip("the page was made with another release of SciPy, whose names differ")
    assert generator.page() == committed, "run `python scripts/coverage_page.py`"
