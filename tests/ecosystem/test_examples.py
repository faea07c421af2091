import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_propagation_finds_the_communities(device):
    assert runpy.run_path(f"{EXAMPLES}/graph_propagation.py")["accuracy"] > 0.95


def test_documents_are_paired_by_topic(device):
    similarity = runpy.run_path(f"{EXAMPLES}/tfidf_similarity.py")["similarity"]
    assert similarity.argmax(axis=1).tolist() == [2, 4, 0, 5, 1, 3]


def test_multigrid_converges(device):
    assert runpy.run_path(f"{EXAMPLES}/multigrid.py")["residual"] < 1e-5
