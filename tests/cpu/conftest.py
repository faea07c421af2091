import pytest

import npsparse as sp
from npsparse._cpu import CPU


def _instruction_sets():
    names = {}
    for baseline in (True, False):
        CPU.primitives["use_baseline_instructions"](baseline)
        names.setdefault(CPU.primitives["instruction_set"](), baseline)
    return names


INSTRUCTION_SETS = _instruction_sets()


@pytest.fixture(autouse=True)
def on_cpu():
    threads = sp.get_num_threads()
    with sp.use_device("cpu"):
        yield
    sp.set_num_threads(threads)


@pytest.fixture(params=INSTRUCTION_SETS)
def instruction_set(request):
    """Run the test with each variant of the kernels that this machine can execute."""
    CPU.primitives["use_baseline_instructions"](INSTRUCTION_SETS[request.param])
    yield request.param
    CPU.primitives["use_baseline_instructions"](False)
