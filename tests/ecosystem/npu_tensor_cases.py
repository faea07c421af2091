"""npsparse.torch on NPU tensors, through the stand-in for torch_npu.

test_torch_npu.py runs these in a process of their own.
"""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch_npu
from ecosystem.test_examples import check_training
from ecosystem.test_torch import dense, sparse, uncoalesced, values_of
from torch_npu import _acl, npu

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta|implicitly disabled)")

VALUES = torch.arange(300.0)


@pytest.fixture(autouse=True)
def registered():
    sp.torch.register()
    with sp.strict():
        yield
    sp.torch.unregister()
    sp.synchronize()
    npu.current_stream().synchronize()


def waits():
    return _acl.calls("aclrtSynchronizeStream") + _acl.calls("aclrtSynchronizeEvent")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.complex64], ids=str)
@pytest.mark.parametrize("format", ["csr", "coo"])
def test_a_product_copies_no_operand_and_waits_only_for_its_size(format, dtype, monkeypatch):
    a, b = sparse(6, 8, format, dtype), sparse(8, 5, format, dtype, seed=1)
    on_npu = a.to("npu"), b.to("npu")
    primitives, given = sp.get_stream("npu")._home.primitives, []
    spgemm = primitives["spgemm"]
    monkeypatch.setitem(primitives, "spgemm", lambda *x: given.extend(x[:6]) or spgemm(*x))
    before = waits(), npu.counts.copy()

    with sp.profile() as record:
        result = torch.sparse.mm(*on_npu)

    sizes = {"950": 1, "910b": 2}[_acl.CHIP]
    assert (waits(), npu.counts) == (before[0] + sizes, before[1])
    assert (record.syncs, record.bytes_to_device) == (sizes, 0)
    assert record.bytes_to_host <= 64
    if format == "csr":
        parts = [part for t in on_npu for part in (t.crow_indices(), t.col_indices(), t.values())]
        assert [x._storage.span.address for x in given] == [part.data_ptr() for part in parts]
        assert result.col_indices().dtype == torch.int64
    assert (result.device, result.layout) == (on_npu[0].device, a.layout)
    assert torch.equal(values_of(result.cpu()), values_of(a) @ values_of(b))


def test_an_empty_product_waits_once():
    a = torch.tensor([[0.0, 1], [0, 0]]).to_sparse_csr().to("npu")
    before = waits()
    assert torch.sparse.mm(a, a)._nnz() == 0
    assert waits() == before + 1


def test_the_other_products():
    c, a, b = (sparse(6, 6, "csr", torch.float32, seed) for seed in range(3))
    product = values_of(a) @ values_of(b)
    c_npu, *pair = (t.to("npu") for t in (c, a, b))
    for multiply in (torch.mm, torch.ops.aten._sparse_sparse_matmul):
        assert torch.equal(values_of(multiply(*pair).cpu()), product)
    for addmm in (torch.addmm, torch.sparse.addmm):
        result = addmm(c_npu, *pair, beta=2, alpha=3)
        assert torch.equal(values_of(result.cpu()), 2 * values_of(c) + 3 * product)
    untidy = uncoalesced(6, 6, 0)
    result = torch.sparse.mm(untidy.to("npu"), untidy.to("npu"))
    assert torch.equal(result.cpu().to_dense(), untidy.to_dense() @ untidy.to_dense())


@pytest.mark.parametrize(
    ("indptr", "indices"),
    [([0, 1, 2], [0, 2]), ([0, 1, 2], [0, 2**32]), ([0, 2, 1], [0, 1]), ([0, 2], [0, 1])],
)
def test_invalid_operands_raise(indptr, indices):
    parts = [torch.tensor(part).to("npu") for part in (indptr, indices, [1.0, 2])]
    bad = torch.sparse_csr_tensor(*parts, (2, 2), check_invariants=False)
    good = torch.eye(2).to_sparse_csr().to("npu")
    for pair in ((bad, good), (good, bad)):
        with pytest.raises(RuntimeError, match="invalid sparse tensor"):
            torch.sparse.mm(*pair)
    assert torch.sparse.mm(good, good).values().tolist() == [1, 1]


@pytest.mark.parametrize("format", ["coo", "csr", "csc"])
def test_a_sparse_tensor_is_shared(format):
    host = sparse(5, 7, format, torch.float32)
    tensor = host.to("npu")
    before = waits()
    matrix = sp.torch.from_torch(tensor)
    assert (matrix.device, matrix.format, waits()) == ("npu:0", format, before)
    matrix.data *= 2
    assert torch.equal(tensor.cpu().to_dense(), 2 * host.to_dense())
    assert torch.equal(sp.torch.to_torch(matrix).cpu().to_dense(), 2 * host.to_dense())
    assert (sp.torch.from_torch(tensor, "cpu").toarray() == 2 * host.to_dense().numpy()).all()


def test_any_strided_tensor_makes_the_round_trip():
    views = [
        *(lambda t: t, lambda t: t.T, lambda t: t[::2, 1:], lambda t: t.conj()),
        *(lambda t: t[:0], lambda t: t[1, 1], lambda t: t[0].expand(3, 6)),
    ]
    whole = dense(4, 6, torch.complex64)
    for view in views:
        back = sp.torch.to_torch(sp.torch.from_torch(view(whole.to("npu"))))
        assert back.device.type == "npu"
        assert torch.equal(back.cpu(), view(whole))


def test_a_tensor_in_tiles_is_untiled_and_so_not_shared():
    tiled = torch_npu.npu_format_cast(VALUES.to("npu"), 29)
    sp.torch.from_torch(tiled)[...] = 0
    assert torch.equal(tiled.cpu(), VALUES)


def test_two_views_of_one_tensor_are_known_to_overlap():
    tensor = VALUES.to("npu")
    sp.torch.from_torch(tensor[1:])[...] = sp.torch.from_torch(tensor[:-1])
    assert torch.equal(tensor.cpu()[1:], VALUES[:-1])


def test_an_edit_on_the_host_spares_what_pytorch_wrote_elsewhere():
    tensor = torch.zeros(5).to("npu")
    array = sp.torch.from_torch(tensor)
    mirror = np.asarray(array[1:])
    tensor.fill_(0.1)
    mirror[1] = 2  # differs from the zero that the mirror held in one byte only
    expected = torch.tensor([0.1, 0.1, 2, 0.1, 0.1]).tolist()
    assert array.get().tolist() == tensor.cpu().tolist() == expected
    assert np.asarray(array).tolist() == expected


@pytest.mark.parametrize("format", ["coo", "csr"])
@pytest.mark.parametrize("device", ["cpu", "npu:1"])
def test_pytorchs_default_device_moves_no_result(device, format):
    matrix = sp.csr_array(np.eye(2), device=device).asformat(format)
    with torch.device("npu:0"):
        assert sp.torch.to_torch(matrix).device == torch.device(device)


def take_turns():
    tensor = VALUES.to("npu")
    array = sp.torch.from_torch(tensor)
    doubled = array * 2
    tensor.fill_(7)
    array += 1
    assert tensor.cpu().tolist() == [8] * 300
    assert np.asarray(array)[0] == 8
    tensor.fill_(9)
    assert np.asarray(array)[0] == 9
    later = array + 1
    del tensor, array
    torch.zeros(300).to("npu")  # into the same block
    assert doubled.get().tolist() == (2 * VALUES).tolist()
    assert later.get().tolist() == [10] * 300


def test_uses_take_turns_with_pytorchs_current_stream():
    take_turns()
    with npu.stream(npu.Stream()), sp.Stream("npu"):
        take_turns()
        npu.current_stream().synchronize()
    with sp.Stream.from_external(npu.current_stream().npu_stream, "npu"):
        take_turns()


@pytest.mark.parametrize("protection", ["follow_stream", "precede_stream"])
def test_without_either_event_the_simulator_objects(protection, monkeypatch):
    tensor = VALUES.to("npu")
    monkeypatch.setitem(sp.get_stream("npu")._home._native, protection, lambda stream: None)
    result = sp.torch.from_torch(tensor) * 2
    tensor.fill_(7)
    monkeypatch.undo()
    objections = []
    for wait in (npu.current_stream().synchronize, result.get):
        try:
            wait()
        except RuntimeError as error:
            objections.append(str(error))
    assert "unordered accesses" in objections[0]


def test_a_tensor_whose_memory_has_moved_is_refused():
    tensor, other = VALUES.to("npu"), VALUES.to("npu")
    array = sp.torch.from_torch(tensor)
    # As `resize_` does, this leaves the storage with other memory.
    tensor.untyped_storage()._swap_data_ptr_(other.untyped_storage())
    with pytest.raises(RuntimeError, match="resized"):
        array.get()
    tensor.untyped_storage()._swap_data_ptr_(other.untyped_storage())


def test_each_thread_keeps_the_card_that_torch_remembers():
    def work(theirs, ours):
        npu.set_device(theirs)
        tensor = VALUES.to(f"npu:{theirs}")
        array = sp.asarray(np.ones(300), device=f"npu:{ours}")
        event = sp.get_stream(array.device).record()
        assert (array + 1).sum() == 600
        del array, event
        gc.collect()
        sp.memory_pool(f"npu:{ours}").free_all_blocks()
        sp.devices()
        assert _acl.fetch("aclrtGetDevice") == theirs
        return tensor.cpu()

    with ThreadPoolExecutor(1) as pool:
        for cards in ((0, 1), (1, 0)):
            assert torch.equal(pool.submit(work, *cards).result(), VALUES)


@pytest.mark.parametrize("format", ["coo", "csr"])
def test_a_product_on_the_second_card(format):
    a = sparse(6, 6, format, torch.float32)
    result = torch.sparse.mm(a.to("npu:1"), a.to("npu:1"))
    assert result.device == torch.device("npu:1")
    assert torch.equal(result.cpu().to_dense(), a.to_dense() @ a.to_dense())


def test_a_stream_of_the_other_card_is_refused():
    with pytest.raises(RuntimeError, match="stream is of device 1"):
        sp.Stream.from_external(npu.current_stream(1).npu_stream, "npu:0")


def load_vendors_operators():
    """Register what importing cann_ops_sparse does, in the way that it does."""
    library = torch.library.Library("aten", "FRAGMENT")
    for operator, key in [
        ("_sparse_sparse_matmul", "SparsePrivateUse1"),
        ("_sparse_sparse_matmul", "SparseCsrPrivateUse1"),
        ("_sparse_addmm", "SparseCsrPrivateUse1"),
    ]:
        torch.library.impl(f"aten::{operator}", key, lib=library)(lambda *_, **__: VALUES)
    return library


@pytest.mark.filterwarnings("ignore:(?s).*Overriding a previously registered kernel")
@pytest.mark.parametrize("format", ["coo", "csr"])
def test_beside_cann_ops_sparse_the_later_registration_wins(format):
    a = sparse(4, 4, format, torch.float32).to("npu")

    def whose(tensor=a):
        return "theirs" if torch.sparse.mm(tensor, tensor).is_cpu else "ours"

    vendor = load_vendors_operators()
    try:
        assert whose() == "theirs"
        assert format == "coo" or not torch.mm(a, a).is_cpu
        sp.torch.register()
        assert whose() == "ours"
        assert whose(sparse(4, 4, format, torch.int32).to("npu")) == "theirs"
        sp.torch.unregister()
        assert whose() == "theirs"
    finally:
        vendor._destroy()


def test_gradients_flow_through_the_stand_ins_dense_operators():
    weight = torch.ones(3, 2).to("npu").requires_grad_()
    (torch.arange(6.0).reshape(2, 3).to("npu") @ weight).relu().sum().backward()
    assert weight.grad.tolist() == [[3, 3], [5, 5], [7, 7]]


@pytest.mark.parametrize("model", ["GCN", "GAT"])
def test_graph_networks(model):
    check_training(model, "npu")


@pytest.mark.parametrize(
    ("format", "call"),
    [
        ("csr", lambda a, x: a @ x),
        ("coo", lambda a, x: torch.sparse.mm(a, x)),
        ("csr", lambda a, x: torch.sparse.mm(a, x, "amax")),
        ("csr", lambda a, x: torch.sparse.mm(torch.sparse.sampled_addmm(a, x, x.T), x, "mean")),
        ("coo", lambda a, x: sp.torch.spmm(torch.sparse.softmax(sp.torch.sddmm(a, x, x.T), 1), x)),
    ],
)
def test_pytorchs_operators_and_their_gradients(format, call):
    def both_ways(home):
        x = torch.arange(12.0).reshape(6, 2).sin().to(home).requires_grad_()
        y = call(sparse(6, 6, format, torch.float32).to(home), x)
        return y.detach().cpu(), torch.autograd.grad(y, x, y.detach())[0].cpu()

    torch.testing.assert_close(both_ways("npu"), both_ways("cpu"))
