"""The operators with gradients, called by name and through PyTorch's own."""

import gc
import warnings

import pytest
from ecosystem.test_torch import LAYOUTS, assert_valid, dense, sparse, torch, uncoalesced

import npsparse as sp
from npsparse._runtime.devices import find_device

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta|implicitly disabled)")

STORED = torch.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 1]]) > 0
REDUCTIONS = ["sum", "mean", "max", "min"]
close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def restored():
    torch.manual_seed(0)
    yield
    sp.torch.unregister()


def leaves(*shapes, dtype=torch.float64):
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


def stored_part(matrix, format):
    """The tensor of STORED's positions, through which gradients reach a dense matrix."""
    return (matrix * STORED).to_sparse(layout=LAYOUTS[format])


def reduced(a, x, reduce):
    terms, kept = a[:, :, None] * x, STORED[:, :, None]
    if reduce in ("sum", "mean"):
        return (terms * kept).sum(1) / (kept.sum(1).clamp(min=1) if reduce == "mean" else 1)
    sign = 1 if reduce == "max" else -1
    return sign * torch.where(kept, sign * terms, -torch.inf).amax(1).where(kept.any(1), 0)


def check_gradients(function, inputs):
    torch.autograd.gradcheck(function, inputs, fast_mode=True)


def kernels_of(call):
    with sp.profile() as record:
        result = call()
    return result, {kernel.name for kernel in record.kernels}


@pytest.mark.parametrize("format", LAYOUTS)
def test_spmm(device, format):
    for reduce in REDUCTIONS:
        a, x = leaves((5, 4), (4, 2))

        def product(a, x, reduce=reduce):
            return sp.torch.spmm(stored_part(a, format), x, reduce)

        close(product(a, x), reduced(a, x, reduce))
        close(product(a, x[:, 0]), reduced(a, x, reduce)[:, 0])
        check_gradients(product, (a, x))


@pytest.mark.parametrize("format", LAYOUTS)
def test_sddmm_and_softmax(device, format):
    a, x, y = leaves((5, 4), (5, 2), (2, 4))
    pattern = STORED.to_sparse(layout=LAYOUTS[format])
    for function, inputs, want in [
        (lambda x, y: sp.torch.sddmm(pattern, x, y), (x, y), x @ y * STORED),
        (
            lambda a: sp.torch.softmax(stored_part(a, format)),
            (a,),
            a.where(STORED, -torch.inf).softmax(1).nan_to_num(),
        ),
    ]:
        result = function(*inputs)
        assert_valid(result.detach())
        assert (result.layout, result._nnz()) == (pattern.layout, STORED.sum())
        close(result.to_dense(), want)
        check_gradients(lambda *inputs, f=function: f(*inputs).to_dense(), inputs)


def test_complex_and_second_gradients():
    pattern = STORED.to_sparse_csr()

    def chain(x, y, z):
        return sp.torch.spmm(sp.torch.sddmm(pattern, x, y), z, "mean")

    inputs = leaves((5, 2), (2, 4), (4, 2), dtype=torch.complex128)
    check_gradients(chain, inputs)
    torch.autograd.gradgradcheck(chain, inputs, fast_mode=True)


@pytest.mark.parametrize("format", LAYOUTS)
def test_second_gradients_of_softmax_and_extremes(device, format):
    def penalty_gradients(softmax, spmm):
        loss = (spmm(softmax(a), x) ** 2).sum() + (a**3).sum() + (x**3).sum()
        first = torch.autograd.grad(loss, (a, x), create_graph=True)
        return first, torch.autograd.grad(sum((each**2).sum() for each in first), (a, x))

    a, x = leaves((5, 4), (4, 2))
    close(
        penalty_gradients(
            lambda a: sp.torch.softmax(stored_part(a, format)),
            lambda shares, x: sp.torch.spmm(shares, x, "max"),
        ),
        penalty_gradients(
            lambda a: a.where(STORED, -1e9).softmax(1), lambda shares, x: reduced(shares, x, "max")
        ),
    )


def test_strided_and_expanded_gradients(device):
    a, x = leaves((5, 4), (4, 6))
    for reduce in REDUCTIONS:
        got = sp.torch.spmm(stored_part(a, "csr"), x[:, ::2], reduce)
        want = reduced(a, x[:, ::2], reduce)
        for upstream in (dense(3, 5).T, dense(1, 3).expand(5, 3), dense(5, 1).expand(5, 3)):
            close(*(torch.autograd.grad(y, (a, x), upstream, True) for y in (got, want)))


def test_the_mean_of_more_terms_than_float16_counts():
    x = torch.ones(70_000, 1, dtype=torch.float16, requires_grad=True)
    with sp.use_device("cpu"):
        y = sp.torch.spmm(torch.ones(2, 70_000).half().to_sparse_csr(), x, "mean")
        y.backward(torch.full_like(y, 7000))
    close(x.grad, torch.full_like(x, 0.2))


@pytest.mark.parametrize("format", LAYOUTS)
def test_an_edit_before_the_backward_step_raises(format):
    x, y = leaves((5, 2), (2, 4))
    pattern = STORED.double().to_sparse(layout=LAYOUTS[format])
    loss = sp.torch.sddmm(pattern, x, y).values().sum()
    pattern.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("format", LAYOUTS)
def test_results_and_gradients_may_be_edited(format):
    a = sparse(5, 4, format).requires_grad_()
    before, shares = a.detach().to_dense(), sp.torch.softmax(a)
    loss = shares.values()[0]
    (want,) = torch.autograd.grad(loss, a, retain_graph=True)
    shares.data.values().mul_(2)
    (found,) = torch.autograd.grad(loss, a)
    close(found, want)
    found.zero_()
    close(a.detach().to_dense(), before)


def test_pytorch_can_still_resize_operands_and_sparse_results():
    a, x, full = sparse(16, 16, "csr"), dense(16, 16), torch.ones(16, 16).double().to_sparse_csr()
    with sp.use_device("cpu"):
        sp.torch.register(cpu=True)
        sampled, _, _ = torch.sparse.sampled_addmm(a, x, x), a @ x, a @ a
        for tensor in (a, sampled):
            want = tensor.to_dense() + 1
            close(tensor.add_(full) @ x, want @ x)
        assert x.resize_(99, 99).shape == (99, 99)
        shared = sp.torch.from_torch(x)
        with pytest.raises(RuntimeError, match="not resizable"):
            x.resize_(2 * len(shared), 99)


@pytest.mark.parametrize("format", LAYOUTS)
def test_a_gradient_may_store_other_positions(device, format):
    x, y = leaves((5, 2), (2, 4))
    result = sp.torch.sddmm(STORED.to_sparse(layout=LAYOUTS[format]), x, y)
    for upstream in (uncoalesced(5, 4, 0), sparse(5, 4, format), 0 * dense(5, 4), dense(5, 4)):
        want = torch.autograd.grad(x @ y * STORED, (x, y), upstream.to_dense())
        close(torch.autograd.grad(result, (x, y), upstream, retain_graph=True), want)


def test_duplicates_are_summed_and_a_leaf_gets_a_sparse_gradient(device):
    untidy, (x,) = uncoalesced(5, 4, 0).requires_grad_(), leaves((4, 3))
    tidy = untidy.detach().coalesce().to_sparse_csr().requires_grad_()
    for reduce in REDUCTIONS:
        results = [sp.torch.spmm(a, x, reduce) for a in (untidy, tidy, untidy.detach())]
        close(results[0], results[1])
        close(results[2], results[1])
        first, second = torch.autograd.grad(results[0].sum() + results[1].sum(), (untidy, tidy))
        assert (first.layout, second.layout) == (untidy.layout, tidy.layout)
        close(first.to_dense(), second.to_dense())
    close(sp.torch.softmax(untidy).to_dense(), sp.torch.softmax(tidy).to_dense())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_narrow_floats_and_mixed_dtypes(device, dtype):
    def attend(x, reduce):
        shares = sp.torch.softmax(sp.torch.sddmm(STORED.to_sparse_csr(), x, x[:4].T))
        y = sp.torch.spmm(shares, x[:4], reduce) + sp.torch.spmm(STORED.to_sparse(), x[:4])
        return y, *torch.autograd.grad(y.sum(), x)

    x = torch.rand(5, 2).to(dtype).requires_grad_()
    for reduce in ("mean", "max"):
        close(
            attend(x, reduce),
            [t.to(dtype) for t in attend(x.float(), reduce)],
            rtol=0.03,
            atol=0.03,
        )


@pytest.mark.parametrize(("m", "k", "n"), [(0, 3, 2), (2, 0, 3), (3, 2, 0), (3, 2, 2)])
def test_nothing_stored(device, m, k, n):
    for layout in LAYOUTS.values():
        a = torch.zeros(m, k).double().to_sparse(layout=layout)
        left, right, x = leaves((m, n), (n, k), (k, n))
        for reduce in ("mean", "max"):
            y = sp.torch.spmm(sp.torch.softmax(sp.torch.sddmm(a, left, right)), x, reduce)
            assert y.shape == (m, n)
            assert not any(t.any() for t in (y, *torch.autograd.grad(y.sum(), (left, right, x))))


def test_a_loop_transposes_once_and_sees_an_edit(device, monkeypatch):
    primitives, calls = find_device(device).primitives, []
    transpose = primitives["transpose"]
    monkeypatch.setitem(primitives, "transpose", lambda *x: calls.append(1) or transpose(*x))
    (x,), a = leaves((4, 3)), STORED.double().to_sparse_csr()
    upstream = torch.randn(5, 3).double()

    def transposes(a):
        calls.clear()
        close(torch.autograd.grad(sp.torch.spmm(a, x), x, upstream)[0], a.to_dense().T @ upstream)
        return bool(calls)

    assert [transposes(each) for each in (a, a, a.clone())] == [True, False, False]
    a.values().mul_(2)
    assert not transposes(a)
    a.col_indices().numpy()[3] = 2  # which PyTorch does not notice
    assert transposes(a)
    others = [sparse(5, 4, "csr", seed=seed) for seed in range(4)]
    assert [transposes(each) for each in 2 * others] == 4 * [True] + 4 * [False]


def test_a_new_graph_is_not_compared_with_a_whole_data_set(monkeypatch):
    graphs, calls, counts = [torch.eye(99).roll(k, 0).to_sparse() for k in range(99)], [], []
    device = type(find_device("cpu"))
    compare = device.same_indices
    monkeypatch.setattr(device, "same_indices", lambda *x: calls.append(1) or compare(*x))
    with sp.use_device("cpu"):
        for graph in graphs:
            calls.clear()
            sp.torch.spmm(graph, torch.ones(99))
            counts.append(len(calls))
    assert counts[-1] == counts[70] > 0


def test_graphs_that_are_gone_are_forgotten(simulator):
    def used_after(seeds):
        for seed in seeds:
            sp.torch.spmm(torch.eye(50).roll(seed, 0).to_sparse(), torch.ones(50))
        gc.collect()
        return sp.memory_pool().used_bytes()

    assert used_after(range(3)) == used_after(range(3, 9))


def test_bad_calls(device):
    a, x = STORED.double().to_sparse_csr(), torch.ones(4, 2)
    outside = torch.sparse_coo_tensor([[0], [4]], [1.0], (5, 4), check_invariants=False)
    short = torch.sparse_csr_tensor([0, 1], [0], [1.0], (5, 4), check_invariants=False)
    for error, message, call in [
        (TypeError, "sparse tensor", lambda: sp.torch.spmm(x, x)),
        (TypeError, "sparse tensor", lambda: sp.torch.softmax(sp.eye(2))),
        (TypeError, "dense tensor", lambda: sp.torch.spmm(a, x.numpy())),
        (TypeError, "floating-point", lambda: sp.torch.spmm(a.long(), x.long())),
        (TypeError, "real", lambda: sp.torch.spmm(a, 1j * x, "max")),
        (ValueError, "reduce must", lambda: sp.torch.spmm(a, x, "prod")),
        (ValueError, "mismatch", lambda: sp.torch.spmm(a, x.T)),
        (ValueError, "pattern must", lambda: sp.torch.sddmm(a, x, x.T)),
        (ValueError, "dense axes", lambda: sp.torch.softmax(x.to_sparse(1))),
        (ValueError, "two devices", lambda: sp.torch.spmm(a, x.to("meta"))),
        (ValueError, "out of range", lambda: sp.torch.spmm(outside, x)),
        (ValueError, "pointers", lambda: sp.torch.spmm(short, x)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_conversion_that_cuts_a_gradient_warns():
    a = sparse(3, 3).requires_grad_()
    with pytest.warns(UserWarning, match="gradient") as caught:
        sp.torch.from_torch(a)
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        sp.torch.from_torch(a.detach())
        with torch.no_grad():
            sp.torch.from_torch(a)


CAN_FETCH = hasattr(torch.library, "get_kernel")
#: The layouts in which PyTorch has each call and its gradients, and the call.
PYTORCHS = {
    "@": ("csr csc" + CAN_FETCH * " coo", lambda a, x, y: a.detach() @ x),
    "dense @": ("csr csc" + CAN_FETCH * " coo", lambda a, x, y: x.T @ a.detach()),
    "vector": (CAN_FETCH * "csr coo", lambda a, x, y: a.detach() @ x[:, 0]),
    "addmm": (
        "csr" + CAN_FETCH * " coo",
        lambda a, x, y: torch.addmm(y[:, 0], a.detach(), x, beta=2, alpha=3),
    ),
    "sparse.addmm": ("csr", lambda a, x, y: torch.sparse.addmm(y.T, a, x, beta=0.5)),
    "sparse.mm": ("csr coo", lambda a, x, y: torch.sparse.mm(a, x)),
    "mean": ("csr", lambda a, x, y: torch.sparse.mm(a, x, reduce="mean")),
    "amax": ("csr", lambda a, x, y: torch.sparse.mm(a, x, "amax")),
    "amin": ("csr", lambda a, x, y: torch.sparse.mm(a, x, "amin")),
    "sampled": (
        CAN_FETCH * "csr",
        lambda a, x, y: torch.sparse.sampled_addmm(a, x, y, beta=2, alpha=3),
    ),
    "softmax": ("coo", lambda a, x, y: torch.sparse.softmax(a, 1)),
    "softmax by column": ("coo", lambda a, x, y: torch.sparse.softmax(a, 0)),
}


@pytest.mark.parametrize("name", PYTORCHS)
def test_pytorchs_operators_run_ours_both_ways(device, name):
    formats, call = PYTORCHS[name]
    for format in formats.split():
        inputs = sparse(16, 16, format).requires_grad_(), *leaves((16, 3), (3, 16))

        def both_ways(inputs=inputs):
            result, forward = kernels_of(lambda: call(*inputs))
            loss = (result.to_dense() ** 2).sum()
            found, backward = kernels_of(
                lambda: torch.autograd.grad(loss, inputs, allow_unused=True)
            )
            tensors = [t for t in (result, *found) if t is not None]
            return [t.to_dense() for t in tensors], [t.layout for t in tensors], forward, backward

        want, layouts, *_ = both_ways()
        sp.torch.register(cpu=True)
        got, our_layouts, forward, backward = both_ways()
        with torch.inference_mode():
            unrecorded, names = kernels_of(lambda inputs=inputs: call(*(t.clone() for t in inputs)))
            close(unrecorded.to_dense(), want[0])
        sp.torch.unregister()
        close(got, want)
        assert our_layouts == layouts
        assert all((forward, backward, names))


def test_calls_that_are_not_ours_stay_pytorchs():
    (x,), a = leaves((2, 16, 16)), sparse(16, 16, "csr")
    calls = [
        lambda: torch.sparse.softmax(x.to_sparse(2), 1),
        lambda: torch.sparse.sampled_addmm(a, x, x),
        lambda: torch.sparse.mm(a.to_sparse_coo().long(), x[0].long()),
    ]
    want = [call() for call in calls]
    sp.torch.register(cpu=True)
    got, names = kernels_of(lambda: [call() for call in calls])
    close(got, want)
    assert not names
    assert [t.requires_grad for t in got] == [True, True, False]
    with pytest.raises(RuntimeError, match="reduce"):
        torch.sparse.mm(a, x[0], "prod")


def test_autocast_and_function_transforms_keep_working():
    a, x = sparse(16, 16, dtype=torch.float32), torch.ones(16, 4)
    sp.torch.register(cpu=True)
    with torch.autocast("cpu"):
        close(torch.sparse.mm(a, x), a.to_dense() @ x)
    close(torch.func.grad(lambda x: torch.sparse.mm(a, x).sum())(x), a.to_dense().T @ x)
