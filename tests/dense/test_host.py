"""Device arrays among host arrays and other libraries: transfers, fallbacks and mirrors."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from dense_twins import DTYPES, agree, assert_same, draw, expressions, twin

import npsparse as sp
from npsparse._ascend.dispatch import names_with_kernels
from npsparse._primitives import dense
from npsparse._runtime.devices import current_device

pytestmark = pytest.mark.usefixtures("simulator")


@expressions(
    """
    np.median(a, 0), np.linalg.svd(a).S, np.einsum("ij,kj", a, a), np.histogram(a), np.triu(a)
    np.ptp(a), a.var(0, np.float64), a.compress([True, False], 0), np.sum(a, where=a > 0),
        a[True], np.sin(a)
    np.add.at(a, ([0, 0], [1, 1]), 1), np.fill_diagonal(a, 9), a[1].partition(2)
    np.sin(a, out=a) is a, np.nan_to_num(a, copy=False) is a
    a.flat[::3] = 5; a
    np.split(a, 2, 1)[1][:] = 7; np.rot90(a)[0] = 8; a
    b = a.copy(); b.resize(2, 7, refcheck=False); b
    w = a.astype(np.longdouble); (w / 3).astype(float), w.T.sum(),
        w[[1, 0]].astype(np.clongdouble).T.copy()
    m = np.asmatrix(a[:, :3] + 9 * np.eye(3)); m.I, m ** -1, m.ptp(0), np.sin(m)
    """,
    "a",
)
def test_fallbacks_are_right_counted_and_refused_under_strict(expression, rng):
    values = draw(rng, (3, 4), float)
    with sp.profile() as record:
        agree(expression, values, fallback=True)
    assert record.fallbacks
    with sp.strict(), pytest.raises(sp.HostFallbackError):
        expression(twin(values))


def test_results_that_no_device_can_hold_stay_on_the_host():
    x = sp.asarray([1, 2])
    assert x.astype(str).tolist() == ["1", "2"]
    assert type(x + np.array([1, 2], object)) is np.ndarray
    assert (x + np.ma.array([1, 2], mask=[True, False])).tolist() == [None, 4]


@pytest.mark.parametrize("dtype", [*DTYPES, np.longdouble, np.clongdouble, ">f4"], ids=str)
def test_round_trips_keep_values_and_memory_order(dtype, rng):
    values = draw(rng, (3, 4), dtype)
    with sp.strict():
        for host in (values, values.T, values[::-1, ::2], values[:0], values[0, 0, ...]):
            x = sp.asarray(host)
            for back in (
                x.get(),
                np.asarray(x),
                pickle.loads(pickle.dumps(x)),
                copy.deepcopy(x).get(),
            ):
                assert type(back) is np.ndarray
                assert back.shape == host.shape
                assert (back == host).all()
                assert back.flags.fnc == host.flags.fnc


def test_host_and_device_mix_either_way_round():
    host, x = np.arange(3.0), sp.asarray([1.0, 2.0, 4.0])
    alias = host
    with sp.strict():
        assert_same(host - x, np.array([-1.0, -1, -2]))
        host += x
        np.multiply(x, 2, out=host, where=x > 3)
        host[x < 2] = x[-1:]
        x -= host
    assert host is alias
    assert host.tolist() == [4, 3, 8]
    assert x.tolist() == [-3, -1, -4]


def test_operators_defer_to_sparse_matrices():
    x = sp.asarray([1.0, 2.0])
    for module in (scipy.sparse, sp):
        matrix = module.csr_matrix([[0.0, 1.0], [3.0, 0.0]])
        assert (x @ matrix).tolist() == (x * matrix).tolist() == [6, 1]


def test_python_conversions_and_printing(simulator):
    x = sp.asarray([3, 4])
    assert (float(x[:1].reshape(())), bool(x[:1]), list(x), range(9)[x[0, ...]]) == (
        3,
        True,
        [3, 4],
        3,
    )
    assert (str(x), repr(x)) == ("[3 4]", f"array([3, 4], device={simulator!r})")
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)
    with pytest.raises(TypeError):
        hash(x)
    assert not hasattr(x, "tocsr")


def test_numpy_testing_accepts_device_arrays():
    x = sp.asarray([1.0, 2.0])
    checks = (np.testing.assert_equal, np.testing.assert_array_equal, np.testing.assert_allclose)
    for check in (*checks, np.testing.assert_almost_equal, np.testing.assert_array_almost_equal):
        check(x, [1, 2])
        check(x, x.copy())
        with pytest.raises(AssertionError):
            check(x, x + 1)


def test_metadata_and_views_move_nothing():
    x = sp.asarray(np.zeros((100, 100)))
    with sp.profile() as record:
        assert np.shape(np.broadcast_to(x.T[::2, None].real, (3, 50, 2, 100))) == (3, 50, 2, 100)
        assert np.result_type(x, 1j) == np.complex128
    assert (record.kernels, record.bytes_to_host, record.syncs) == ([], 0, 0)
    with sp.profile() as record:
        assert np.asarray(x[7, :2]).sum() + x[3, 3] + (x * 2).sum() == 0
    assert record.bytes_to_host < 64
    assert record.bytes_to_device == 0


@pytest.mark.parametrize(
    "export", [np.asarray, memoryview, lambda x: x.data, lambda x: np.asarray(x)[:]]
)
def test_writes_through_an_export_are_never_lost(export):
    x = sp.asarray(np.zeros(4))
    held = export(x)
    held[0] = 1.0
    assert x.sum() == 1
    held[1] = 2.0
    x[2:] += 5
    assert list(held) == [1, 2, 5, 5]
    held[3] = 7.0
    del held
    gc.collect()
    assert x.tolist() == [1, 2, 5, 7]
    with sp.profile() as record:
        x += 1
    assert (record.bytes_to_host, record.bytes_to_device) == (0, 0)


def test_exports_of_several_views_agree():
    x = sp.asarray(np.arange(10))
    middle = np.asarray(x[4:6])
    middle[:] = -1
    backwards = np.asarray(x[::-1])
    backwards[0] = -2
    assert np.shares_memory(middle, x)
    assert x.tolist() == backwards[::-1].tolist() == [0, 1, 2, 3, -1, -1, 6, 7, 8, -2]


def test_copies_do_not_write_back_and_exports_outlive_the_array():
    x = sp.asarray([1, 2])
    np.array(x)[0] = x.get()[1] = 9
    held, alive = np.asarray(x), weakref.ref(x)
    del x
    assert alive() is None
    assert held.tolist() == [1, 2]


def test_read_only_arrays_refuse_every_write():
    x = sp.asarray([1.0, 2.0])
    x.flags.writeable = False
    writes = [
        lambda: x.fill(0),
        lambda: x[::-1].__setitem__([0], 0),
        lambda: np.sqrt(x, out=x),
        lambda: np.sin(x, out=x),
        lambda: np.asarray(x).fill(0),
    ]
    for write in writes:
        with pytest.raises(ValueError, match="read-only"):
            write()
    assert x.tolist() == [1, 2]


def test_a_pending_fault_is_not_swallowed_by_an_export():
    x = sp.asarray([1, 2])
    dense.resolve_positions(current_device(), x, 1)
    with pytest.raises(IndexError):
        np.asarray(x)


def test_threads_share_an_exported_array():
    x = sp.asarray(np.zeros((4, 8), np.int64))
    held = np.asarray(x)

    def count(row):
        for _ in range(50):
            if row % 2:
                held[row] += 1
            else:
                x[:, ::2][[row]] += 1
                x[row, 1::2] += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert (x.get() == 50).all()
    assert (held == 50).all()


def test_a_primitive_refuses_operands_outside_their_memory():
    x = sp.asarray(np.zeros(4))
    for walk in [(1, 0, 0, 1), (2, 0, 0, -1), (-1, 0, 0, 0)]:
        with pytest.raises(ValueError, match="within its memory"):
            dense.fill(current_device(), (1, 1, 4), (x, walk), b"1")


def test_the_listed_names_are_numpy_names():
    names = names_with_kernels()
    assert {"add", "add.reduce", "linalg.norm", "where"} <= set(names)
    assert "median" not in names
    for name in names:
        assert callable(eval(f"np.{name}"))


def test_a_write_by_position_leaves_the_rest_of_a_strided_view_alone(monkeypatch):
    x = sp.asarray(np.zeros((2, 4), np.int64))
    held, scatter = np.asarray(x), dense.scatter

    def scatter_beside_a_host_edit(*arguments):
        held[1] = 7
        scatter(*arguments)

    monkeypatch.setattr(dense, "scatter", scatter_beside_a_host_edit)
    x[:, ::2][[0]] = 1
    assert x.tolist() == [[1, 0, 1, 0], [7, 7, 7, 7]]
