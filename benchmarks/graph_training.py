"""Time a training step of the models in examples/graph_networks.py, dense layers included.

Two layers, with 128 features, 64 hidden ones and 40 classes, in float32. The graph has 170,000
nodes and a million edges, each stored both ways. PyTorch's GCN uses torch.sparse.mm, and its GAT
gathers and scatters. "Unchanged" is PyTorch's GCN after `register(cpu=True)`. Medians of the steps.
"""

import math
import runpy
import sys

import results
import torch
from harness import Report, make_parser

import npsparse
from npsparse._cli.bench.timing import Table, milliseconds

example = runpy.run_path(str(results.ROOT / "examples" / "graph_networks.py"))
TARGETS = {"GCN": 3, "GAT": 2}


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--steps", type=int, default=5)
    options = parser.parse_args()
    report = Report(f"Time of a training step in ms, PyTorch {torch.__version__}")
    table = Table("model", "PyTorch", "npsparse", "speed-up", "last loss", write=report.write)
    csr = example["citation_graph"](170_000, 1_000_000)
    coo = csr._replace(adjacency=csr.adjacency.to_sparse_coo())
    speed_ups: dict[str, list[float]] = {model: [] for model in TARGETS}
    for model, layout, data in (("GCN", "CSR", csr), ("GCN", "COO", coo), ("GAT", "CSR", csr)):
        want, theirs = example["train"](model, data, options.steps, ours=False)
        runs = {f"{model}, {layout}": example["train"](model, data, options.steps, ours=True)}
        speed_ups[model].append(theirs / runs[f"{model}, {layout}"][1])
        if model == "GCN":
            npsparse.torch.register(cpu=True)
            runs[f"GCN, {layout}, unchanged"] = example["train"](model, data, options.steps, False)
            npsparse.torch.unregister()
        for name, (losses, ours) in runs.items():
            if not math.isclose(losses[-1], want[-1], rel_tol=1e-3):
                raise SystemExit(f"{name} reached a loss of {losses[-1]}, and PyTorch {want[-1]}")
            times = map(milliseconds, (theirs, ours))
            table.add(name, *times, f"{theirs / ours:.2f}", f"{losses[-1]:.4f}")
            report.compare(name, "PyTorch", theirs / ours)
    report.write("")
    for model, least in TARGETS.items():
        report.target(f"{model}, least speed-up", min(speed_ups[model]), least)
        report.headline(f"{model} training step", "PyTorch", speed_ups[model])
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
