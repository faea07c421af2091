import subprocess
import sys

import pytest

import npsparse as sp


def run(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_extras_load_only_when_used_and_say_how_to_get_them():
    output = run("""
import sys
import npsparse
assert not {"torch", "dask", "distributed", "sklearn", "networkx", "pyamg"} & set(sys.modules)
for extra in ("torch", "dask"):
    sys.modules[extra] = None
    try:
        getattr(npsparse, extra)
    except ImportError as error:
        print(error)
""")
    assert "npsparse[torch]" in output
    assert "npsparse[dask]" in output


@pytest.mark.parametrize(
    "made",
    [
        "sp.load_npz(path)",
        "sp.eye_array(2, format='csr').astype('bfloat16')",
        "sp.csr_array(np.eye(2), dtype='bfloat16')",
        "sp.csr_array(sp.asarray(np.eye(2), 'bfloat16'))",
        "sp.csr_array(np.eye(2, dtype=__import__('ml_dtypes').bfloat16))",
    ],
)
def test_ml_dtypes_loads_only_for_bfloat16(tmp_path, made):
    sp.save_npz(path := tmp_path / "A.npz", sp.csr_array([[1, 0], [0, 1]], dtype="bfloat16"))
    output = run(f"""
import sys
import numpy as np, npsparse as sp
path, A = {str(path)!r}, sp.csr_array(np.eye(2), dtype=np.float16)
assert (2 * A @ A).sum() == 4 and "ml_dtypes" not in sys.modules
A = {made}
print((2 * A @ A).dtype, (2 * A @ A).sum())
""")
    assert output.split() == ["bfloat16", "4"]


@pytest.mark.parametrize("imports", ["npsparse, dask.array", "dask.array, npsparse"])
def test_dask_knows_our_blocks_whichever_is_imported_first(imports):
    run(f"""
import {imports}
blocks = dask.array.from_array(npsparse.csr_array([[1.0, 0], [0, 2]]), 1, asarray=False)
assert type(blocks.compute(scheduler="synchronous")) is npsparse.csr_array
""")


def test_a_dask_that_we_do_not_know_gives_a_warning():
    output = run("""
import sys, types, warnings
sys.modules["dask.sizeof"] = types.ModuleType("dask.sizeof")
with warnings.catch_warnings(record=True) as caught:
    import npsparse
print(*(warning.message for warning in caught))
""")
    assert "cannot work with this dask.sizeof" in output
