"""Time torch.sparse.mm of two sparse CPU tensors, with PyTorch's kernel and with ours."""

import sys
from typing import Any

import torch
from harness import Report, make_parser, measure_peer, select

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.timing import Contender, Table, measure, milliseconds


def as_tensor(matrix: Any, format: str) -> torch.Tensor:
    """Return the tensor as PyTorch itself would make it, with 64-bit indices."""
    coo = npsparse.torch.to_torch(matrix.tocoo())
    return coo if format == "coo" else coo.to_sparse_csr()


def compare(a: Any, b: Any, format: str, seconds: float) -> tuple[float, float]:
    contender = Contender(lambda: [as_tensor(m, format) for m in (a, b)], torch.sparse.mm)
    theirs = measure_peer(contender, seconds).median
    npsparse.torch.register(cpu=True)
    try:
        if not is_product(npsparse.torch.from_torch(contender.result()).tocsr().get(), a, b):
            raise SystemExit(f"the {format} product differs from SciPy's")
        return theirs, measure(contender, seconds).median
    finally:
        npsparse.torch.unregister()


def main() -> int:
    parser = make_parser(__doc__)
    parser.set_defaults(only="P-02")
    options = parser.parse_args()
    chosen = select(inputs.REFERENCE_CASES | inputs.generated(), options.only)

    report = Report(f"Median time of torch.sparse.mm in ms, PyTorch {torch.__version__}")
    table = Table("input", "layout", "PyTorch", "npsparse", "speed-up", write=report.write)
    coo_ratios: dict[str, float] = {}
    for name, make in chosen.items():
        a, b = make()
        for format in ("coo", "csr"):
            theirs, ours = compare(a, b, format, options.seconds)
            table.add(name, format, *map(milliseconds, (theirs, ours)), f"{theirs / ours:.2f}")
            report.compare(f"{name}, {format}", "PyTorch", theirs / ours)
            coo_ratios.setdefault(name, theirs / ours)
    if "P-02" in coo_ratios:
        report.write("")
        report.target("Speed-up over PyTorch's COO product on P-02", coo_ratios["P-02"], 2)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
