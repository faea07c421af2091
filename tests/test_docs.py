import argparse
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


SHELL_BLOCKS = [block for page in PAGES for block in examples(page, "sh")]
COMMANDS = {
    shlex.join(shlex.split(line, comments=True))
    for block in SHELL_BLOCKS
    for line in block.replace("\\\n", "").splitlines()
}


def commands(pattern):
    return pytest.mark.parametrize("command", sorted(filter(re.compile(pattern).match, COMMANDS)))


def for_python(command):
    """Return the arguments with which `python` does the same from any folder."""
    program, *words = shlex.split(command)
    return ["-m", program, *words] if program == "npsparse" else [f"{ROOT}/{words[0]}", *words[1:]]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if "import torch" in page.read_text():
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert "sp" in names or "npsparse" in names


@commands("npsparse (info|run)|python examples/")
def test_the_quick_commands_run(command, tmp_path):
    for program in "script.py", "program.py":
        (tmp_path / program).write_text("import scipy.sparse as sp; print(sp.eye(3).sum())")
    outcome = subprocess.run(
        [sys.executable, *for_python(command)], cwd=tmp_path, capture_output=True, text=True
    )
    assert outcome.returncode == 0 and outcome.stdout, outcome.stderr


@commands("npsparse (?!info|run)|python benchmarks/")
def test_the_long_commands_take_their_arguments(command, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse(*arguments)
        sys.exit("understood")

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script, *words = for_python(command)
    if script == "-m":
        script, words = f"{ROOT}/npsparse/__main__.py", words[1:]
    monkeypatch.setattr(sys, "argv", [script, *words])
    with pytest.raises(SystemExit, match="understood"):
        runpy.run_path(script, run_name="__main__")


def test_shell_blocks_parse_and_name_what_exists():
    text = "".join(SHELL_BLOCKS)
    subprocess.run(["bash", "-n"], input=text, text=True, check=True)
    for script in re.findall(r"^scripts/\S+", text, re.MULTILINE):
        assert os.access(ROOT / script, os.X_OK), script
    for path in re.findall(r" (tests/\S+)", text):
        assert (ROOT / path).exists(), path
    for variable in re.findall(r"NPSPARSE_\w+", text):
        assert f"`{variable}`" in (ROOT / "docs/reference/environment.md").read_text()


def test_the_extras_and_build_options_exist():
    text = "".join(page.read_text() for page in PAGES)
    extras = set(re.findall(r"'\.\[(\w+)\]'", text))
    options = set(re.findall(r"-D([a-z]+)=", text))
    table = (ROOT / "pyproject.toml").read_text().split("optional-dependencies]")[1].split("\n[")[0]
    assert extras == set(re.findall(r"^(\w+) = ", table, re.MULTILINE))
    assert options == set(re.findall(r"option\(\s*'(\w+)'", (ROOT / "meson.options").read_text()))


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


def test_cpp_blocks_quote_the_sources():
    lines = "".join(block for page in PAGES for block in examples(page, "cpp")).splitlines()
    code = sources()
    assert lines and [line for line in lines if re.split(" +/[/*]", line)[0] not in code] == []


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
