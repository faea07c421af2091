import importlib
import runpy
import sys
from pathlib import Path

import pytest

import npsparse as sp

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_pagerank_agrees_with_networkx(device):
    networkx = pytest.importorskip("networkx")
    example = runpy.run_path(f"{EXAMPLES}/pagerank.py")
    links = example["make_web"](200)
    graph = networkx.from_scipy_sparse_array(links.get(), create_using=networkx.DiGraph)
    want = list(networkx.pagerank(graph, tol=1e-10).values())
    assert example["pagerank"](links).get() == pytest.approx(want, abs=1e-5)


def test_misspelt_names_find_their_entries(device):
    example = runpy.run_path(f"{EXAMPLES}/name_matching.py")
    register, misspelt = example["make_names"](60)
    matches = example["match"]([*misspelt, "???"], register).get()
    assert matches.indices.tolist() == list(range(60))
    assert matches.indptr.tolist() == [*range(61), 60]


def test_the_finite_elements_converge_at_second_order(device):
    solve = runpy.run_path(f"{EXAMPLES}/finite_elements.py")["solve"]
    assert solve(6) / solve(12) == pytest.approx(4, rel=0.1)


@pytest.mark.filterwarnings("ignore:Sparse .* beta")
@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("pagerank.py --pages 100", "page 0: "),
        ("finite_elements.py --cells 4", "9 unknowns"),
        ("name_matching.py --names 20", "20 of 20 found"),
        ("graph_networks.py --nodes 40 --edges 50 --steps 1", "GAT, PyTorch: loss"),
    ],
)
def test_each_runs_as_a_program(command, printed, monkeypatch, capsys):
    if "graph" in command:
        importlib.import_module("ecosystem.test_torch")  # which skips if there is no PyTorch
    script, *arguments = command.split()
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    runpy.run_path(f"{EXAMPLES}/{script}", run_name="__main__")
    assert printed in capsys.readouterr().out


def check_training(model, home):
    """The losses of a few steps on tensors at `home` are those of PyTorch alone on the CPU."""
    example = runpy.run_path(f"{EXAMPLES}/graph_networks.py")
    train, graph = example["train"], example["citation_graph"]
    with sp.profile() as record:
        losses, _ = train(model, graph(40, 50, home), 3, ours=True)
    assert losses == pytest.approx(train(model, graph(40, 50), 3, ours=False)[0], rel=1e-4)
    assert losses[-1] < 0.8 * losses[0]
    assert any("spmm" in kernel.name for kernel in record.kernels)


@pytest.mark.filterwarnings("ignore:Sparse .* beta")
@pytest.mark.parametrize("model", ["GCN", "GAT"])
def test_graph_networks_reach_pytorchs_loss(model):
    importlib.import_module("ecosystem.test_torch")  # which skips if there is no PyTorch
    check_training(model, "cpu")
