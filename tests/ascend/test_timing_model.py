"""The timing model against published measurements. With -s this prints the docs' table."""

import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from ascend.cases import KERNELS
from conftest import need

pytestmark = pytest.mark.slow

L2_BYTES = {"910b": 192 << 20, "950": 128 << 20}
CORES = {"910b": 48, "950": 64}

# Chip, kernel, the slice that is simulated, and the published microseconds.
FITTED = [
    ("910b", "add_by_scalar", 192, 1_239_689),
    ("910b", "add_on_one_core", 32, 6910),
    ("910b", "read_short_copies", 16, 564.8),
    ("910b", "read_short_bursts", 4, 233.5),
    ("910b", "read_long_bursts", 4, 215.8),
    ("950", "read_short_copies", 16, 884.1),
    ("950", "read_short_bursts", 3, 208.6),
    ("950", "read_long_bursts", 3, 188.5),
    ("950", "gather_on_32_blocks", 1, 110.5),
    ("950", "gather_on_64_blocks", 1, 59.1),
    ("950", "gather_on_1024_blocks", 1, 78.9),
]
HELD_OUT = [
    ("910b", "add_small_tiles", 16, 306.6),
    ("910b", "add_large_tiles", 16, 268.5),
    ("910b", "add_double_buffered", 16, 264.0),
    ("910b", "add_past_l2", 16, 187.7),
    ("910b", "add_without_bank_conflicts", 16, 184.5),
    ("950", "add_by_scalar", 128, 1_228_475),
    ("950", "add_on_one_core", 32, 8924),
    ("950", "add_small_tiles", 16, 310.5),
    ("950", "add_large_tiles", 16, 251.7),
    ("950", "add_double_buffered", 16, 247.7),
    ("950", "add_past_l2", 16, 182.0),
    ("910b", "read_misaligned", 4, 275.3),
    ("910b", "read_four_times", 4, 828.1),
    ("910b", "read_quarters_four_times", 4, 365.7),
    ("950", "read_misaligned", 3, 192.1),
    ("950", "read_four_times", 3, 741.6),
    ("950", "read_quarters_four_times", 3, 355.0),
    ("910b", "read_one_matrix_on_all_cores", 8, 539.4),
    ("910b", "read_one_matrix_on_all_cores", 8, 328.9),
    ("950", "copy_by_threads", 1, 6.26),
    ("950", "transpose_directly", 1, 36.3),
    ("950", "transpose_through_ub", 1, 12.1),
    ("950", "remainder_in_global_memory", 32, 812),
    ("950", "remainder_in_ub", 16, 463),
    ("950", "atomics_in_global_memory", 1, 87.6),
    ("950", "atomics_in_ub", 1, 1.84),
    ("950", "atomics_apart", 1, 15.5),
    ("950", "atomics_on_one_address", 1, 2136),
]
# Another project's float16 kernel on a 910B4, by K and N, for M of 128, 1024 and 4096.
LINEAR = {
    (512, 512): (4.24, 9.78, 18.88),
    (512, 1536): (8.12, 16.94, 44.58),
    (1024, 512): (5.80, 14.34, 32.72),
}

RUN_KERNEL = """
import ctypes, sys
run = ctypes.CDLL(sys.argv[1]).time_case
run.restype = ctypes.c_char_p
print(run(sys.argv[2].encode(), int(sys.argv[3])).decode())
"""
RUN_LINEAR = f"""
import numpy as np, npsparse as sp
sp.set_device("sim:910b")
for k, n in {list(LINEAR)}:
    for m in (128, 1024, 4096):
        with sp.profile() as record:
            sp.blas.linear(np.zeros((m, k), np.float16), np.zeros((n, k), np.float16))
        (time,) = (kernel.estimate for kernel in record.kernels)
        print(1e6 * time.low, 1e6 * time.typical, 1e6 * time.high, time.bound)
"""


class Time(NamedTuple):
    low: float
    typical: float
    high: float
    bound: str


def run_python(script, *arguments, **settings):
    environment = os.environ | {f"NPSPARSE_SIM_{name}": str(to) for name, to in settings.items()}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    outcome = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    if outcome.stdout.startswith("!"):
        raise RuntimeError(outcome.stdout)
    rows = map(str.split, outcome.stdout.splitlines())
    return [Time(*map(float, row[:3]), row[3]) for row in rows]


@pytest.fixture(scope="module")
def modelled(stand_in):
    tiles, threads, costs = (KERNELS / f"timing/{n}.cpp" for n in ("tiles", "threads", "costs"))
    libraries = {
        "950": stand_in.library("timing_950", [tiles, threads]),
        "910b": stand_in.library("timing_910b", [tiles, costs], 2201, "-DNPS_ASCEND910B"),
    }

    def run(chip, kernel, part=1):
        # L2 shrinks with the data, so that a slice overflows it if the whole does.
        settings = {"CORES": CORES[chip], "L2": L2_BYTES[chip] // part}
        return run_python(RUN_KERNEL, libraries[chip], kernel, part, **settings)[0]

    return run


def error(name, time, published):
    factor = max(time.typical / published, published / time.typical)
    figures = f"{time.typical:,.1f} ({time.low:,.1f} to {time.high:,.1f})"
    print(f"| {name} | {published:,} | {figures} | {time.typical / published:.2f} |")
    assert time.low <= time.typical <= time.high
    return factor


def errors(modelled, measurements):
    return [
        error(f"{chip} {kernel}", modelled(chip, kernel, part), published)
        for chip, kernel, part, published in measurements
    ]


def test_it_reproduces_what_it_was_fitted_to(modelled):
    assert max(errors(modelled, FITTED)) < 1.12


def test_it_predicts_what_it_was_not_fitted_to(modelled):
    need("sim:910b")
    factors = errors(modelled, HELD_OUT)
    published = [(f"linear {shape}", time) for shape, times in LINEAR.items() for time in times]
    ours = run_python(RUN_LINEAR, SOC="Ascend910B4", CORES=40)
    factors += [error(name, a, b) for a, (name, b) in zip(ours, published, strict=True)]
    assert sum(factor <= 1.5 for factor in factors) >= 0.8 * len(factors)
    assert max(factors) <= 2.5


@pytest.mark.parametrize(
    ("fast", "slow", "least_factor", "bound"),
    [
        ("sources_in_separate_banks", "sources_in_one_bank_group", 1.6, "vector"),
        ("sources_in_separate_banks", "blocks_in_one_bank_group", 5, "vector"),
        ("loads_that_fit_the_cache", "loads_that_overflow_the_cache", 5, "scalar"),
        ("loads_that_fit_the_cache", "loads_past_the_cache", 5, "scalar"),
        ("stores_in_a_row", "stores_with_barriers", 3, "scalar"),
        ("one_long_fill", "short_fills", 5, "scalar"),
        ("short_fills", "short_fills_with_barriers", 2, "vector"),
        ("short_fills_with_barriers", "short_fills_with_events", 1.5, "latency"),
        ("adjacent_copies", "scattered_copies", 1.5, "MTE2"),
        ("scattered_copies", "copies_that_are_waited_for", 5, "latency"),
        ("second_reading", "first_reading", 2, "HBM"),
    ],
)
def test_what_slows_a_chip_slows_the_model(modelled, fast, slow, least_factor, bound):
    time = modelled("910b", slow)
    assert time.typical > least_factor * modelled("910b", fast).typical
    assert time.bound == bound


def test_an_instruction_without_a_cost_fails(modelled):
    with pytest.raises(RuntimeError, match="has no cost for Novel"):
        modelled("910b", "instruction_without_a_cost")
