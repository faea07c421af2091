import pytest

import npsparse as sp


@pytest.fixture(autouse=True)
def on_cpu():
    threads = sp.get_num_threads()
    with sp.use_device("cpu"):
        yield
    sp.set_num_threads(threads)
