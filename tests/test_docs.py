import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if "import torch" in page.read_text():
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert "sp" in names or "npsparse" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    paths = re.findall(r"`((?:npsparse|src|kernels|tests|benchmarks|scripts)/[\w./-]*)`", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert [path for path in paths if not (ROOT / path).exists()] == []


def sources():
    files = [*ROOT.glob("npsparse/**/*.py"), *ROOT.glob("src/**/*.cpp"), *ROOT.glob("src/**/*.h")]
    return "".join(file.read_text() for file in files)


def test_every_environment_variable_is_listed():
    used = set(re.findall(r'"(NPSPARSE_\w+)"', sources()))
    listed = set(
        re.findall(r"`(NPSPARSE_\w+)`", (ROOT / "docs/reference/environment.md").read_text())
    )
    assert used == listed - {"NPSPARSE_MATRICES"}


def test_troubleshooting_quotes_messages_that_exist():
    ours = (ROOT / "docs/guides/troubleshooting.md").read_text().partition("## From other")[0]
    quoted = re.findall(r"`(.+?)`", "".join(re.findall(r"^\| `.*?\|", ours, re.MULTILINE)))
    code = re.sub(r'"\s+f?"', "", sources())  # joins a message's lines
    assert quoted and [words for words in quoted if words not in code] == []


def test_the_note_about_hardware_reads_the_same_everywhere():
    notes = {
        note for page in PAGES for note in re.findall(r"^> The Ascend.*", page.read_text(), re.M)
    }
    assert len(notes) == 1
