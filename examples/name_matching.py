"""Find misspelt company names in a register, by the cosine of their letter triples' TF-IDF."""

import argparse
import random
import string
from typing import Any

import numpy as np

import npsparse as sp


def make_names(count: int) -> tuple[list[str], list[str]]:
    """Return made-up names, and the same with one letter of each missing."""
    draw = random.Random(0)
    kinds = ["trading", "holdings", "and sons", "limited", "works"]
    words = ["".join(draw.choices(string.ascii_lowercase, k=12)) for _ in range(count)]
    names = [f"{word} {draw.choice(kinds)}" for word in words]
    cuts = [draw.randrange(len(name)) for name in names]
    return names, [name[:cut] + name[cut + 1 :] for name, cut in zip(names, cuts, strict=True)]


def vectorise(names: list[str]) -> Any:
    """Return a row of length one for each name, in which rare triples weigh most."""
    triples: dict[str, int] = {}
    rows, columns = [], []
    for row, name in enumerate(names):
        for start in range(len(name)):
            rows.append(row)
            columns.append(triples.setdefault(f" {name} "[start : start + 3], len(triples)))
    counts = sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)))
    rarity = np.log((1 + len(names)) / counts.count_nonzero(axis=0)).astype(np.float32)
    weights = counts @ sp.diags_array(rarity)
    return sp.diags_array(1 / sp.linalg.norm(weights, axis=1)) @ weights


def match(queries: list[str], register: list[str]) -> Any:
    """Return each query's best entry and its score, without ever holding all the scores."""
    vectors = vectorise(queries + register)
    return sp.ops.topk_matmul(vectors[: len(queries)], vectors[len(queries) :].T, 1, threshold=0.3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", type=int, default=20_000)
    register, misspelt = make_names(parser.parse_args().names)
    matches = match(misspelt, register).tocoo().get()
    for row, column, score in list(zip(matches.row, matches.col, matches.data, strict=True))[:5]:
        print(f"{misspelt[row]:22} is {register[column]:22} ({score:.2f})")
    print(f"{np.sum(matches.row == matches.col):,} of {len(misspelt):,} found")
