"""The view of a matrix in a notebook: its description, and a small picture of its pattern."""

import html
import math

import numpy as np

from npsparse._runtime.arrays import cast
from npsparse._runtime.dtypes import INT64
from npsparse._sparse.coordinates import Coords
from npsparse._sparse.storage import Sparse

_MOST_CELLS = 48  # along each side
_MOST_ENTRIES = 1 << 16
_SIDE_PIXELS = 192
_SHADES = 4


def _picture(counts: np.ndarray) -> str:
    """Return an SVG image in which a cell is darker for each step up in its count."""
    height, width = counts.shape
    shades = np.ceil(_SHADES * counts / max(counts.max(), 1))
    paths = []
    for shade in range(1, _SHADES + 1):
        if cells := "".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(shades == shade)):
            paths.append(f'<path fill-opacity="{(shade + 1) / (_SHADES + 1):.1f}" d="{cells}"/>')
    scale = _SIDE_PIXELS // max(height, width)
    return (
        f'<svg width="{width * scale}" height="{height * scale}" viewBox="0 0 {width} {height}" '
        'role="img" aria-label="where the stored entries are" fill="#2b7bba" '
        f'shape-rendering="crispEdges" style="border:1px solid #999">{"".join(paths)}</svg>'
    )


def _sampled_places(matrix: Sparse, stored: int) -> Coords:
    """Return the rows and columns of at most _MOST_ENTRIES entries, evenly spread."""
    # A step near the golden section, with no factor in common, never falls in with row lengths.
    step = round(stored * 0.618034)
    while math.gcd(step, stored) != 1:
        step += 1
    positions = matrix._device_.arange(0, min(stored, _MOST_ENTRIES)) * step % stored
    if matrix._format == "coo":
        *leading, columns = (coord[positions] for coord in matrix._coords_[-2:])
        return leading[0] if leading else np.zeros_like(columns), columns
    indptr, indices, _ = matrix._arrays_()
    major = np.searchsorted(indptr, cast(matrix._device_, positions, indptr.dtype), "right") - 1
    return matrix._swap((major, indices[positions]))


def _cell_counts(matrix: Sparse) -> np.ndarray:
    """Return how many sampled entries lie in each cell of a grid over the last two axes."""
    lengths = matrix._shape_as_2d[-2:]
    spans = [max(-(-length // _MOST_CELLS), 1) for length in lengths]
    height, width = (max(-(-n // span), 1) for n, span in zip(lengths, spans, strict=True))
    if not (stored := matrix.nnz):
        return np.zeros((height, width), INT64)
    rows, columns = (cast(matrix._device_, at, INT64) for at in _sampled_places(matrix, stored))
    if ((rows < 0) | (rows >= lengths[0]) | (columns < 0) | (columns >= lengths[1])).any():
        raise ValueError(f"a stored index is out of range for shape {matrix._shape}")
    cells = rows // spans[0] * width + columns // spans[1]
    counts = np.bincount(cells, minlength=height * width)
    return matrix._device_.to_host(counts).reshape(height, width)


def as_html(matrix: Sparse, title: str) -> str:
    facts = {
        "shape": " &times; ".join(f"{length:,}" for length in matrix._shape),
        "dtype": matrix.dtype,
        "stored": f"{matrix.nnz:,}",
        "device": matrix._device_.name,
    }
    if matrix.nnz > _MOST_ENTRIES:
        facts["pictured"] = f"a sample of {_MOST_ENTRIES:,}"
    rows = "".join(f"<tr><th>{name}</th><td>{fact}</td></tr>" for name, fact in facts.items())
    return (
        '<div style="display:flex;gap:1em;align-items:flex-start"><table>'
        f"<caption>{html.escape(title)}</caption>{rows}</table>"
        f"{_picture(_cell_counts(matrix))}</div>"
    )
