"""Memory that we have freed is within NumPy's reach, and goes back to the system."""

import pytest
from processes import run_script

import npsparse as sp

MIB = 1 << 20
DENSE = """
    import os, resource, time

    pool = sp.memory_pool()

    def dense(mebibytes):
        return sp.csr_array((mebibytes, 1 << 20), dtype=np.uint8).toarray()
"""


def test_what_is_kept_is_bounded_by_what_was_in_use(tmp_path):
    script = """
    for size in 10, 12, 14, 17, 20, 24, 28, 33, 40:
        dense(size)
    print(pool.total_bytes())
    """
    assert 40 * MIB <= int(run_script(DENSE + script, "cpu", tmp_path)) <= (50 + 32) * MIB


def test_a_loop_reuses_its_blocks():
    pool, matrix = sp.memory_pool("cpu"), sp.csr_array((2, MIB), device="cpu")
    pool.free_all_blocks()
    assert len({matrix.toarray().ctypes.data for _ in range(3)}) == 1


def test_idle_blocks_go_back_unasked_in_parent_and_child(tmp_path):
    script = """
    dense(20)
    assert pool.total_bytes() == 20 << 20
    child = os.fork()
    if not child:
        assert pool.total_bytes() == 0
        dense(30)
    for _ in range(600):
        if pool.total_bytes():
            time.sleep(0.1)
    assert pool.total_bytes() == 0
    dense(20)  # so that the exit finds blocks waiting
    assert not child or os.waitpid(child, 0)[1] == 0
    """
    run_script(DENSE + script, "cpu", tmp_path)


@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", 0), ("RLIMIT_DATA", 5)])
def test_freed_results_do_not_exhaust_a_limit(tmp_path, limit, field):
    script = f"""
    dense(1)
    mapped = int(open("/proc/self/statm").read().split()[{field}]) * resource.getpagesize()
    resource.setrlimit(resource.{limit}, (mapped + (100 << 20),) * 2)
    dense(20), dense(60)
    np.empty(80 << 20, np.uint8)
    """
    run_script(DENSE + script, "cpu", tmp_path, NPSPARSE_NUM_THREADS="1")
