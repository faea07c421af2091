"""The table that `npsparse bench` adds on an NPU, run here on cpu with small operands."""

from functools import partial

import npsparse as sp
from npsparse import _cli
from npsparse._cli.bench import inputs, published, timing


def test_each_published_time_gets_a_checked_and_timed_row(monkeypatch, capsys):
    for name in inputs.REFERENCE_CASES:
        monkeypatch.setitem(inputs.REFERENCE_CASES, name, partial(inputs.circulants, 50, 3))
    with sp.use_device("cpu"):
        assert published.compare_with_a100() == []
    lines = capsys.readouterr().out.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "| P-0" in line]
    assert len(rows) == 8
    assert rows[-1][:3] + rows[-1][5:6] == ["P-03", "complex64", "ok", "8,060"]
    assert any("A100 µs (published)" in line for line in lines)


def test_warm_ups_are_not_sampled(monkeypatch):
    durations = [1000] * 10 + list(range(1, 31))
    now = [0]
    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])
    contender = timing.Contender(list, lambda: now.insert(0, now[0] + durations.pop(0)))
    median, p90 = timing.sample(contender, published.WARM_UPS, published.SAMPLES)
    assert (durations, median, round(p90, 1)) == ([], 15.5, 27.1)


def test_a_simulator_gets_no_times(simulator, tmp_path, capsys):
    path = tmp_path / "small.mtx"
    sp.io.mmwrite(path, inputs.uniform(30, 3))
    assert _cli.main(["bench", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "not timed" in printed
    assert not any(word in printed for word in ("A100", " ms", "µs"))
