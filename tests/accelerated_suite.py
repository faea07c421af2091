"""Run the installed SciPy's or scikit-learn's own tests under the accelerator, with no thresholds.

    python accelerated_suite.py [--part NAME]... [pytest args]

What fails is run again without the accelerator. Of the tests that then pass, only those in
accelerated_differences.txt may have failed. This file is also the plug-in that pytest loads.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PARTS = {
    "quick": [
        "scipy.sparse.tests.test_array_api",
        "scipy.sparse.tests.test_base::TestCSR",
        "scipy.sparse.tests.test_csc",
        "scipy.sparse.tests.test_csr",
        "scipy.sparse.linalg.tests.test_norm",
        "scipy.sparse.csgraph.tests.test_reordering",
    ],
    "sparse": ["scipy.sparse.tests"],
    "linalg": ["scipy.sparse.linalg"],
    "csgraph": ["scipy.sparse.csgraph"],
    "sklearn": [
        "sklearn.feature_extraction",
        "sklearn.preprocessing",
        "sklearn.decomposition",
        "sklearn.utils.tests.test_sparsefuncs",
    ],
}
reports = []


def pytest_addoption(parser):
    parser.addoption("--accelerate", action="store_true")


def pytest_configure(config):
    if config.getoption("accelerate"):
        import npsparse
        from npsparse._accelerate import patching

        patching.drop_thresholds()
        reports.append(npsparse.accelerate())
        assert not patching.changed_seams(), patching.changed_seams()


def pytest_runtest_logreport(report):
    with open("outcomes.txt", "a") as file:
        # From the file's name on, since what comes before depends on how pytest was started.
        path, _, name = report.nodeid.partition("::")
        print(report.outcome, f"{Path(report.location[0] or path).name}::{name}", file=file)


def pytest_terminal_summary(terminalreporter):
    for report in reports:
        terminalreporter.write_line(str(report))


def run_pytest(folder, *arguments):
    """Return the tests that ran, and those of them that failed."""
    outcomes = Path(folder, "outcomes.txt")
    outcomes.write_text("")
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "pytest", "-p", Path(__file__).stem, "--pyargs", "-q"]
    command += ["--tb=line", "-rN", "--disable-warnings", "-m", "not slow and not xslow"]
    command += ["-o", f"cache_dir={folder}/cache", *arguments]
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path}
    status = subprocess.run(command, cwd=folder, env=environment, check=False).returncode
    if status not in (0, 1):
        sys.exit(f"pytest ended with status {status}")
    lines = [line.split(" ", 1) for line in outcomes.read_text().splitlines()]
    return {test for _, test in lines}, {test for outcome, test in lines if outcome == "failed"}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--part", action="append", choices=PARTS, help="by default, quick")
    options, pytest_args = parser.parse_known_args()
    packages = [package for part in options.part or ["quick"] for package in PARTS[part]]
    with tempfile.TemporaryDirectory() as folder:
        ran, failed = run_pytest(folder, "--accelerate", *packages, *pytest_args)
        if failed:
            failed -= run_pytest(folder, "--last-failed", *packages, *pytest_args)[1]
    listing = (HERE / "accelerated_differences.txt").read_text().splitlines()
    unlisted = sorted(failed - set(listing))
    for test in unlisted:
        print(f"fails only with the accelerator, and is not listed: {test}")
    print(f"{len(ran)} tests ran, and {len(failed)} fail only with the accelerator")
    return int(bool(unlisted))


if __name__ == "__main__":
    sys.exit(main())
