"""When memory runs out or a device call fails: an exception, intact operands, and no leak."""

import itertools

import numpy as np
import pytest
from processes import run_script
from robustness.operations import ALL, DENSE, IN_PLACE, outcome, same_values, supported, untidy

import npsparse as sp
from npsparse._runtime.devices import find_device

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

CHANGES = {name: ALL[name] for name in IN_PLACE}


def fail_the_nth_call(monkeypatch, device, countdown):
    def failing(primitive):
        def call(*arguments):
            if next(countdown) == 0:
                raise MemoryError
            return primitive(*arguments)

        return call

    primitives = {name: failing(primitive) for name, primitive in device.primitives.items()}
    monkeypatch.setattr(device, "primitives", primitives)
    monkeypatch.setattr(device, "empty", failing(device.empty))


@pytest.mark.parametrize("tidy", [True, False], ids=["canonical", "untidy"])
@pytest.mark.parametrize("format", ["csr", "coo"])
@pytest.mark.parametrize("where", ["cpu", "sim:950"])
def test_an_in_place_operation_that_runs_out_of_memory_changes_nothing(where, format, tidy):
    def make():
        return getattr(sp, f"{format}_array")(DENSE if tidy else untidy(format), device=where)

    if where not in sp.devices():
        pytest.skip(f"{where} is not built")
    spoiled = set()
    with sp.use_device(where):
        for name, operation, _ in supported(CHANGES, make):
            for calls in itertools.count():
                A = make()
                try:
                    with pytest.MonkeyPatch.context() as patch:
                        fail_the_nth_call(patch, find_device(where), itertools.count(calls, -1))
                        operation(sp, A)
                    break
                except MemoryError:
                    if not same_values([A.get().toarray()], [DENSE]):
                        spoiled.add(name)
    assert spoiled == set()


@pytest.mark.parametrize("name", ["square", "times block", "vector times", "sort_indices"])
def test_each_device_call_may_fail(model, name):
    def make():
        A = sp.csr_array(untidy("csr").astype(np.float32))
        sp.synchronize()
        return A

    want = outcome(ALL[name], make())
    held, raised = model.nps_sim_bytes_in_use(), 0
    for calls in itertools.count():
        A = make()
        model.nps_sim_fail_after(calls)
        try:
            assert same_values(outcome(ALL[name], A), want)
        except RuntimeError as error:
            assert "507000" in str(error) and "injected failure" in str(error)
            raised += 1
        if model.nps_sim_fail_after(-1) >= 0:
            break
        assert same_values([A.get().toarray()], [DENSE]), calls
        del A
    assert raised > 5
    assert model.nps_sim_bytes_in_use() == held


@pytest.mark.slow
def test_each_allocation_of_a_product_may_find_the_device_full(simulator, tmp_path):
    # Blocks are 512 bytes or more, so each filler that goes lets at most one more allocation pass.
    script = """
    dense = np.arange(400, dtype=np.float32).reshape(20, 20) % 3
    A, fillers = sp.csr_array(dense), []

    def fill():
        try:
            while True:
                fillers.append(sp.asarray(np.ones(512, np.uint8)))
        except MemoryError:
            return len(fillers)

    room, refusals = fill(), set()
    while True:
        try:
            product = (A @ A).get()
            break
        except MemoryError as error:
            refusals.add(int(str(error).split()[2]))
        assert (A.get().toarray() == dense).all()
        fillers.pop()
    assert (product.toarray() == dense @ dense).all()
    print(len(refusals), fill() - room)
    """
    settings = {"NPSPARSE_SIM_MEMORY": str(1 << 18), "NPSPARSE_SIM_CORES": "4"}
    sizes, lost = map(int, run_script(script, simulator, tmp_path, **settings).split())
    assert sizes > 2 and lost == 0


@pytest.mark.slow
def test_the_host_pool_is_emptied_before_giving_up(tmp_path):
    script = """
    import resource

    def dense(mebibytes):
        return sp.csr_array((mebibytes, 1 << 20), dtype=np.uint8).toarray()

    dense(1)
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20),) * 2)
    dense(60), dense(20)
    dense(75)
    try:
        dense(200)
    except MemoryError as error:
        print(error)
    """
    output = run_script(script, "cpu", tmp_path, NPSPARSE_NUM_THREADS="1")
    assert f"cannot allocate {200 << 20} bytes" in output


@pytest.mark.slow
@pytest.mark.parametrize(
    "call", ["sp.load_npz('A.npz')", "sp.linalg.norm(A, 1)", "A * 2", "A.sqrt()", "A.diagonal()"]
)
def test_the_host_pool_is_emptied_for_numpys_arrays(tmp_path, call):
    script = f"""
    import resource

    A = sp.eye_array(1 << 22, format="csr")
    sp.save_npz("A.npz", A, compressed=False)
    sp.linalg.norm(sp.eye_array(2))
    sp.csr_array((200, 1 << 20), dtype=np.uint8).toarray()
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (4 << 20),) * 2)
    {call}
    """
    run_script(script, "cpu", tmp_path, NPSPARSE_NUM_THREADS="1")
