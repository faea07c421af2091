"""Random chains of operations, applied to npsparse and to SciPy side by side."""

import warnings

import numpy as np
import pytest
import scipy.sparse
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from installed import has_scipy, in_todays_class
from oracle import CLASS_NAMES, SCIPY_DTYPES, assert_same, ours, sample, whole_values

import npsparse as sp


class Draws:
    """The random operands of one step. Made twice from one seed, once for each library."""

    def __init__(self, seed, library, matrix):
        self.rng, self.library, self.shape = np.random.default_rng(seed), library, matrix.shape
        self.dtype = self.choice([matrix.dtype, matrix.dtype, np.int16, np.float32])

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def sparse(self, shape=None):
        messy = self.choice([True, False])
        host = sample(
            self.rng, shape or self.shape, self.choice(CLASS_NAMES), self.dtype, 0.5, messy
        )
        return ours(host) if self.library is sp else host

    def dense(self, shape):
        return whole_values(self.rng, shape, self.dtype)

    def line_shape(self):
        return self.choice([self.shape, (1, self.shape[1]), (self.shape[0], 1)])

    def axis(self):
        return self.choice([None, 0, 1, -1])

    def position(self, axis):
        return int(self.rng.integers(-self.shape[axis], self.shape[axis]))

    def positions(self, axis, count=3):
        return self.rng.integers(-self.shape[axis], self.shape[axis], count)

    def slice(self, axis, steps=(1, 1, 2, -1, -2)):
        return slice(self.choice([None, self.position(axis)]), None, self.choice(steps))

    def mask(self, axis):
        return self.rng.random(self.shape[axis]) < 0.6

    def key(self):
        return self.choice(
            [
                (self.position(0), self.position(1)),
                self.position(0),
                (self.slice(0), self.position(1)),
                (self.slice(0), self.slice(1)),
                (self.positions(0), self.slice(1, [1])),
                (self.slice(0), self.positions(1)),
                (self.positions(0), self.positions(1)),
                np.ix_(self.positions(0), self.positions(1, 2)),
                self.mask(0),
                (slice(None), self.mask(1)),
            ]
        )


def after(change):
    def step(a, draw):
        change(a, draw)
        return a

    return step


def assign_sparse(a, draw):
    rows, columns = draw.slice(0), draw.slice(1)
    a[rows, columns] = draw.sparse(np.empty(a.shape)[rows, columns].shape)


STEPS = {
    "add": lambda a, d: a + d.sparse(),
    "subtract": lambda a, d: a - d.sparse(),
    "add dense": lambda a, d: d.dense(d.line_shape()) + a,
    "subtract dense": lambda a, d: a - d.dense(d.shape),
    "multiply": lambda a, d: a.multiply(d.sparse(d.line_shape())),
    "multiply dense": lambda a, d: a.multiply(d.dense(d.line_shape())),
    "scale": lambda a, d: d.choice([2, 0.5, 1j]) * a,
    "divide": lambda a, d: a / 4,
    "negate": lambda a, d: -a,
    "matmul": lambda a, d: a @ d.sparse((d.shape[1], 5)),
    "matmul dense": lambda a, d: a @ d.dense(d.choice([d.shape[1:], (d.shape[1], 2)])),
    "maximum": lambda a, d: a.maximum(d.sparse()),
    "minimum scalar": lambda a, d: a.minimum(1),
    "not equal": lambda a, d: a != d.sparse(),
    "less": lambda a, d: a < d.sparse(),
    "at least": lambda a, d: a >= d.choice([-1, 0, 2]),
    "power": lambda a, d: a.power(2),
    "conj": lambda a, d: a.conj(),
    "real": lambda a, d: a.real,
    "transpose": lambda a, d: a.T,
    "convert": lambda a, d: a.asformat(d.choice(["csr", "csc", "coo"])),
    "astype": lambda a, d: a.astype(d.choice([bool, np.complex64, np.complex128])),
    "reshape": lambda a, d: a.reshape(d.shape[::-1], order=d.choice("CF")),
    "index": lambda a, d: a[d.key()],
    "sum": lambda a, d: a.sum(d.axis()),
    "mean": lambda a, d: a.mean(d.axis()),
    "max": lambda a, d: a.max(d.axis(), explicit=d.choice([False, True])),
    "nanmin": lambda a, d: a.nanmin(d.axis()),
    "argmin": lambda a, d: a.argmin(d.choice([0, 1])),
    "count": lambda a, d: a.count_nonzero(d.axis()) + np.int64(0),
    "diagonal": lambda a, d: a.diagonal(d.choice([-1, 0, 2])),
    "nonzero": lambda a, d: a.nonzero() if a.format == "coo" else a.sorted_indices().nonzero(),
    "triu": lambda a, d: d.library.triu(a, 1),
    "kron": lambda a, d: d.library.kron(a, d.sparse((1, 2)), format="csr"),
    "vstack": lambda a, d: d.library.vstack([a, d.sparse((2, d.shape[1]))]),
    "hstack": lambda a, d: d.library.hstack([a, d.sparse((d.shape[0], 2))]),
    "assign": after(lambda a, d: a.__setitem__(d.key(), 3)),
    "assign sparse": after(assign_sparse),
    "setdiag": after(lambda a, d: a.setdiag(a.dtype.type(2))),
    "resize": after(lambda a, d: a.resize(d.shape[0] + 1, d.shape[1] - 1)),
    "sum_duplicates": after(lambda a, d: a.sum_duplicates()),
    "eliminate_zeros": after(lambda a, d: a.eliminate_zeros()),
}
if not has_scipy("1.17"):
    # It lacks these for some class or argument, or keeps an axis that arrays now drop.
    for title in (
        "index",
        "assign",
        "assign sparse",
        "max",
        "nanmin",
        "argmin",
        "count",
        "at least",
    ):
        del STEPS[title]
    del STEPS["minimum scalar"]  # it widens the dtype for a Python number


@settings(max_examples=250, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32 - 1),
    name=st.sampled_from(CLASS_NAMES),
    dtype=st.sampled_from(SCIPY_DTYPES),
    messy=st.booleans(),
    steps=st.lists(st.sampled_from(list(STEPS)), min_size=3, max_size=8),
)
def test_chains_agree_with_scipy(device, seed, name, dtype, messy, steps):
    want = sample(np.random.default_rng(seed), (6, 7), name, dtype, messy=messy)
    got = ours(want)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for number, title in enumerate(steps):
            step, step_seed = STEPS[title], (seed, number)
            try:
                # On a copy, because SciPy sums an operand's duplicates as a side effect.
                theirs = step(want.copy(), Draws(step_seed, scipy.sparse, want))
            except (TypeError, NotImplementedError, OverflowError) as error:
                with pytest.raises(type(error)):
                    step(got, Draws(step_seed, sp, got))
                continue
            mine = step(got, Draws(step_seed, sp, got))
            assert_same(mine, in_todays_class(theirs, mine), rtol=1e-5)
            if scipy.sparse.issparse(theirs) and theirs.ndim == 2 and min(theirs.shape) > 1:
                # From here both hold the same stored order, which SciPy's results do not fix.
                got, want = mine, mine.get()
