import runpy
from pathlib import Path

import pytest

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
