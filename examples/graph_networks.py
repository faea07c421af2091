"""Train a GCN and a GAT on a generated citation graph, with npsparse and with PyTorch alone."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import npsparse as sp

FEATURES, HIDDEN, CLASSES, HEADS = 128, 64, 40, 2


class Dataset(NamedTuple):
    adjacency: Tensor  # CSR and normalised, with each edge both ways and a loop at each node
    features: Tensor
    labels: Tensor


def citation_graph(nodes: int, edges: int, device: str = "cpu") -> Dataset:
    """Node i has class i % CLASSES. Most edges stay in a class, and early nodes are hubs."""
    rng = np.random.default_rng(0)
    labels = np.arange(nodes) % CLASSES
    citing, cited = rng.integers(nodes, size=edges), (nodes * rng.random(edges) ** 3).astype(int)
    inside = rng.random(edges) < 0.7
    cited[inside] = (cited + labels[citing] - labels[cited])[inside] % nodes
    with sp.use_device("cpu"):
        links = sp.coo_array((np.ones(edges, np.float32), (citing, cited)), shape=(nodes, nodes))
        links = (links + links.T + sp.eye_array(nodes, dtype=np.float32)).sign()
        scale = sp.diags_array(links.sum(axis=1) ** -0.5)
        adjacency = sp.torch.to_torch((scale @ links @ scale).tocsr())
    features = rng.standard_normal((nodes, FEATURES), np.float32)
    features += 0.2 * rng.standard_normal((CLASSES, FEATURES), np.float32)[labels]
    return Dataset(*(torch.as_tensor(x).to(device) for x in (adjacency, features, labels)))


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, ours: bool) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.multiply: Callable[..., Tensor] = sp.torch.spmm if ours else torch.sparse.mm

    def forward(self, adjacency: Tensor, x: Tensor) -> Tensor:
        return self.multiply(adjacency, self.linear(x))


class WithValues(torch.autograd.Function):
    """A CSR tensor with new values. The gradient of `sparse_csr_tensor` would be made dense."""

    @staticmethod
    def forward(ctx: Any, like: Tensor, values: Tensor) -> Tensor:
        parts = like.crow_indices(), like.col_indices(), values
        return torch.sparse_csr_tensor(
            *parts, like.shape, device=like.device, check_invariants=False
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, gradient.values()


def attend(adjacency: Tensor, x: Tensor, ends: Tensor) -> Tensor:
    """Average each node's neighbours. The edge (i, j) scores ends[i, 0] + ends[j, 1]."""
    left, right = (
        functional.pad(ends[:, :1], (0, 1), value=1),
        functional.pad(ends[:, 1:], (1, 0), value=1),
    )
    scores = functional.leaky_relu(sp.torch.sddmm(adjacency, left, right.T).values(), 0.2)
    return sp.torch.spmm(sp.torch.softmax(WithValues.apply(adjacency, scores)), x)


def attend_by_edges(adjacency: Tensor, x: Tensor, ends: Tensor) -> Tensor:
    """The same in PyTorch alone, by gathering and scattering as PyTorch Geometric does."""
    i, j = (
        torch.repeat_interleave(adjacency.crow_indices().diff().long()),
        adjacency.col_indices().long(),
    )
    scores = functional.leaky_relu(
        ends[:, 0].index_select(0, i) + ends[:, 1].index_select(0, j), 0.2
    )
    zeros = x.new_zeros(len(x))
    greatest = zeros.scatter_reduce(0, i, scores.detach(), "amax", include_self=False)
    powers = (scores - greatest.index_select(0, i)).exp()
    shares = powers / zeros.index_add(0, i, powers).index_select(0, i)
    return torch.zeros_like(x).index_add_(0, i, shares[:, None] * x.index_select(0, j))


class Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int, ours: bool, heads: int = 1) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.scorers = nn.ModuleList(nn.Linear(outputs // heads, 2) for _ in range(heads))
        self.attend = attend if ours else attend_by_edges

    def forward(self, adjacency: Tensor, x: Tensor) -> Tensor:
        heads = zip(self.linear(x).chunk(len(self.scorers), 1), self.scorers, strict=True)
        return torch.cat([self.attend(adjacency, head, score(head)) for head, score in heads], 1)


def train(model: str, data: Dataset, steps: int, ours: bool) -> tuple[list[float], float]:
    """Return the loss at each step, and a step's median time in seconds."""
    torch.manual_seed(0)
    layers = nn.ModuleList(
        [Convolution(FEATURES, HIDDEN, ours), Convolution(HIDDEN, CLASSES, ours)]
        if model == "GCN"
        else [Attention(FEATURES, HIDDEN, ours, HEADS), Attention(HIDDEN, CLASSES, ours)]
    ).to(data.features.device)
    optimiser = torch.optim.Adam(layers.parameters(), lr=0.02)
    losses, times = [], []
    for _ in range(steps):
        start = time.perf_counter()
        optimiser.zero_grad()
        hidden = layers[0](data.adjacency, data.features).relu_()
        loss = functional.cross_entropy(layers[1](data.adjacency, hidden), data.labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        times.append(time.perf_counter() - start)
    return losses, statistics.median(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("nodes", 170_000), ("edges", 1_000_000), ("steps", 10)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    data = citation_graph(options.nodes, options.edges)
    for model in ("GCN", "GAT"):
        for library in ("npsparse", "PyTorch"):
            losses, seconds = train(model, data, options.steps, ours=library == "npsparse")
            print(f"{model}, {library}: loss {losses[-1]:.4f}, {seconds:.2f} s a step")
