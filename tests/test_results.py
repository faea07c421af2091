"""The pages show the results file, and keep modelled figures apart from measured ones."""

import importlib
import sys
from pathlib import Path

import pytest


@pytest.fixture
def results(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("results")


def test_the_pages_are_current(results):
    for page in results.PAGES:
        text = (results.ROOT / page).read_text(encoding="utf-8")
        assert results.render(page) == text, "run `python benchmarks/results.py`"


def test_a_figure_reaches_only_the_page_of_its_kind(results, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results.json")
    monkeypatch.setattr(sys, "argv", [results.__file__])
    monkeypatch.delenv(results.SECTION_VARIABLE, raising=False)
    results.save({})
    results.record(["a trial"])
    assert results.load() == {}
    for name in "timed", "guessed":
        monkeypatch.setenv(results.SECTION_VARIABLE, name)
        headline = results.Headline(f"{name} call", "SciPy", 2)
        cases = [results.Comparison(f"{name} at {ratio}", "MKL", ratio) for ratio in (0.9, 1.1)]
        results.record([f"| {name} call |"], [headline], cases, modelled=name == "guessed")
    shown = [results.render(page) for page in results.PAGES]
    assert ["timed call" in text for text in shown] == [True, True, False]
    assert ["guessed call" in text for text in shown] == [False, False, True]
    assert "- timed, beside MKL: `timed at 0.9` 0.90\n" in shown[1]
    assert "timed at 1.1" not in shown[1]


def test_a_failed_section_keeps_its_figures_and_the_others_go_on(results, tmp_path, monkeypatch):
    run_all = importlib.import_module("run_all")
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results.json")
    monkeypatch.setattr(results, "PAGES", ())
    monkeypatch.setattr(sys, "argv", [run_all.__file__, "broken", "sound"])
    runs = {"Broken": "broken.py", "Skipped": "skipped.py", "Sound": "sound.py"}
    monkeypatch.setattr(run_all, "RUNS", runs)
    results.save({name: {"date": "old"} for name in ("Withdrawn", *runs)})

    def run(name, limit):
        if name != "Broken":
            results.save(results.load() | {name: {"date": "new"}})

    monkeypatch.setattr(run_all, "run", run)
    assert run_all.main() == 1
    dates = {name: section["date"] for name, section in results.load().items()}
    assert dates == {"Broken": "old", "Skipped": "old", "Sound": "new"}
