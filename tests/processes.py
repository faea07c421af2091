"""Running a script in an interpreter of its own."""

import os
import subprocess
import sys
import textwrap


def run_script(script, device, folder, **settings):
    """Return what the script printed; it must exit cleanly. It has `np` and `sp`."""
    prelude = "import numpy as np, npsparse as sp\n"
    outcome = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(script)],
        env=os.environ | {"NPSPARSE_DEVICE": device} | settings,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout
