"""The results file, and the pages that are written from it.

`python benchmarks/run_all.py` takes the figures; `python benchmarks/results.py` writes the pages.
"""

import itertools
import json
import os
import platform
import re
import sys
from collections.abc import Iterable
from datetime import datetime, timezone
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple, TypedDict

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results.json"
#: Set by run_all.py to the name of a section, so that a trial run records nothing.
SECTION_VARIABLE = "NPSPARSE_RECORD"
PACKAGES = (
    *("npsparse", "numpy", "scipy", "torch", "mkl", "python-graphblas"),
    *("sparse-dot-topn", "scikit-learn"),
)
PAGES = "README.md", "docs/figures/measured.md", "docs/figures/modelled.md"
#: What lies between the two comments of a page is rewritten.
SLOT = re.compile(r"(<!-- results: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


class Headline(NamedTuple):
    """A row of the README's table."""

    operation: str
    beside: str
    speed_up: float


class Comparison(NamedTuple):
    """One case beside one peer. The speed-up is the peer's time over ours."""

    case: str
    peer: str
    speed_up: float


class Section(TypedDict):
    command: str
    method: str
    machine: str
    versions: str
    date: str
    modelled: bool
    report: list[str]
    headlines: list[tuple[str, str, float]]
    slower: list[tuple[str, str, float]]


def load() -> dict[str, Section]:
    return json.loads(RESULTS.read_text(encoding="utf-8"))


def save(sections: dict[str, Section]) -> None:
    draft = RESULTS.with_suffix(".draft")
    draft.write_text(json.dumps(sections, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(RESULTS)


def describe_machine() -> str:
    from npsparse._runtime.cpu import CPU

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {CPU.describe()}"


def section_being_recorded() -> str | None:
    return os.environ.get(SECTION_VARIABLE)


def record(
    report: Iterable[str],
    headlines: Iterable[Headline] = (),
    comparisons: Iterable[Comparison] = (),
    *,
    modelled: bool = False,
) -> None:
    """Keep the running script's figures, if run_all.py started it.

    `report` is lines of Markdown: tables, and a summary. The script's docstring is its method.
    """
    name = section_being_recorded()
    if not name:
        return
    versions = [
        f"{each} {found.version}" for each in PACKAGES for found in distributions(name=each)
    ]
    script = Path(sys.argv[0]).resolve().relative_to(ROOT.resolve())
    section = Section(
        command=" ".join(["python", str(script), *sys.argv[1:]]),
        method=(sys.modules["__main__"].__doc__ or "").strip(),
        machine=describe_machine(),
        versions=", ".join(dict.fromkeys(versions)),
        date=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        modelled=modelled,
        report=[re.sub(" +", " ", line) if line[:1] == "|" else line for line in report],
        headlines=[(operation, beside, round(ratio, 2)) for operation, beside, ratio in headlines],
        slower=[
            (case, peer, round(ratio, 2)) for case, peer, ratio in comparisons if ratio < 0.995
        ],
    )
    save(load() | {name: section})


def _setting(section: Section) -> str:
    return f"{section['machine']}; {section['versions']}; {section['date'][:10]}"


def _in_full(sections: dict[str, Section]) -> list[str]:
    lines: list[str] = []
    setting = method = None
    for name, section in sections.items():
        lines += [f"## {name}", ""]
        if _setting(section) != setting:
            setting = _setting(section)
            lines += [f"From here on: {setting}.", ""]
        if section["method"] != method:
            method = section["method"]
            lines += [method, ""]
        lines += [f"`{section['command']}`", "", *section["report"], ""]
    return lines


def _headline_table(sections: dict[str, Section]) -> list[str]:
    rows = [row for section in sections.values() for row in section["headlines"]]
    lines = [f"| {operation} | {beside} | {ratio:.1f} |" for operation, beside, ratio in rows]
    return ["| Operation | Beside | Speed-up |", "|---|---|---:|", *lines] if rows else []


def _slower_list(sections: dict[str, Section]) -> list[str]:
    """An item for each section and peer, since some sections have hundreds of cases."""
    rows: dict[tuple[str, str], list[str]] = {}
    for name, section in sections.items():
        for case, peer, ratio in sorted(section["slower"], key=lambda row: row[2]):
            rows.setdefault((name, peer), []).append(f"`{case}` {ratio:.2f}")
    return [f"- {name}, beside {peer}: {'; '.join(cases)}" for (name, peer), cases in rows.items()]


def _first_table(section: Section) -> list[str]:
    runs = itertools.groupby(section["report"], lambda line: line.startswith("|"))
    return next(list(lines) for is_table, lines in runs if is_table)


def _fill(slot: str, sections: dict[str, Section]) -> list[str]:
    """A slot is `measured`, `modelled`, `headlines`, `slower`, or a measured section's name."""
    modelled = slot == "modelled"
    sections = {name: each for name, each in sections.items() if each["modelled"] == modelled}
    if slot in ("measured", "modelled"):
        return _in_full(sections)
    if slot == "headlines":
        return _headline_table(sections)
    if slot == "slower":
        return _slower_list(sections)
    return _first_table(sections[slot]) if slot in sections else []


def render(page: str) -> str:
    sections = load()
    return SLOT.sub(
        lambda slot: "\n".join([slot[1], *_fill(slot[2], sections), "", slot[3]]),
        (ROOT / page).read_text(encoding="utf-8"),
    )


def write_pages() -> None:
    for page in PAGES:
        (ROOT / page).write_text(render(page), encoding="utf-8")


if __name__ == "__main__":
    write_pages()
