"""Time reading and writing Matrix Market files beside scipy.io."""

import io
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from harness import Report, make_parser, select

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Table, measure, milliseconds, with_npsparse, with_scipy

# The options of mmwrite, and the entries in each row of a file of about 100 MB.
FILES: dict[str, tuple[dict[str, str], int]] = {
    "real": ({}, 10),
    "pattern": ({"field": "pattern"}, 25),
    "real symmetric": ({"symmetry": "symmetric"}, 10),
}


def write_to_memory(library: Any, keywords: dict[str, str], matrix: Any) -> None:
    library.mmwrite(io.BytesIO(), matrix, **keywords)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="size of the files")
    options = parser.parse_args()

    report = Report("Median time of Matrix Market reads (from the page cache) and writes in ms")
    table = Table("file", "npsparse", "SciPy", "vs SciPy", first_width=32, write=report.write)
    reads = []

    def compare(name: str, *contenders: Any) -> float:
        ours, theirs = (measure(contender, options.seconds).median for contender in contenders)
        table.add(name, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}")
        report.compare(name, "SciPy", theirs / ours)
        return theirs / ours

    for name, (keywords, per_row) in select(FILES, options.only).items():
        matrix = inputs.uniform(round(310_000 * options.scale), per_row)
        matrix = (matrix + matrix.T if "symmetry" in keywords else matrix).tocoo()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "matrix.mtx")
            scipy.io.mmwrite(path, matrix, **keywords)
            ours, theirs = (partial(library.mmread, path) for library in (npsparse.io, scipy.io))
            got, want = ours(), theirs()
            if not all(map(np.array_equal, (*got.coords, got.data), (*want.coords, want.data))):
                raise SystemExit(f"the {name} file reads differently from SciPy")
            title = f"read {name}, {path.stat().st_size / 1e6:.0f} MB"
            reads.append(compare(title, with_npsparse(ours), with_scipy(theirs)))
        compare(
            f"write {name}",
            with_npsparse(partial(write_to_memory, npsparse.io, keywords), matrix),
            with_scipy(partial(write_to_memory, scipy.io, keywords), matrix),
        )

    report.write("")
    report.target("reading over SciPy, lowest", min(reads), 0.8)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
