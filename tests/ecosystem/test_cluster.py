"""A `distributed` cluster of two worker processes, on loopback."""

import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
import scipy.sparse
from conftest import need
from dask.sizeof import sizeof
from distributed import Client, LocalCluster

import npsparse as sp
from npsparse._interop import dask_protocol
from npsparse.dask import from_matrix, matmul

pytestmark = pytest.mark.slow

A = scipy.sparse.random_array((240, 240), density=0.03, format="csr", random_state=0)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler serves HTTP even with no dashboard, by default on a fixed port.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("workers"),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def gathered(client, array):
    """Fetch the blocks one by one, so that no worker joins them."""
    rows = client.gather([client.compute(list(row)) for row in array.to_delayed()])
    return sp.block_array(rows).get()


def assert_close(result, expected):
    np.testing.assert_allclose(result.toarray(), expected.toarray(), rtol=1e-13)


def test_the_cluster_listens_on_loopback_alone(client):
    processes = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [socket for pid in processes for socket in psutil.Process(pid).net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_workers_join_blocks_they_loaded_without_importing_our_dask_module(client, tmp_path):
    blocks = []
    for number in range(4):
        scipy.sparse.save_npz(path := tmp_path / f"{number}.npz", scipy.sparse.csr_matrix(A))
        loaded = dask.delayed(sp.load_npz)(path)
        blocks.append(da.from_delayed(loaded, A.shape, meta=sp.csr_matrix((0, 0))))
    result = client.compute(da.concatenate(blocks)).result()
    assert type(result) is sp.csr_matrix
    assert_close(result.get(), scipy.sparse.vstack([A] * 4))


def test_the_product_stays_in_small_blocks(client):
    a = from_matrix(sp.csr_array(A), 60)
    product = client.persist(matmul(a, a))
    assert_close(gathered(client, product), A @ A)
    whole = sizeof(sp.csr_array(A @ A))
    sizes = client.nbytes([future.key for future in client.futures_of(product)], summary=False)
    assert sum(sizes.values()) >= whole > 8 * max(sizes.values())


def test_compute_joins_a_product_in_the_caller(client, monkeypatch):
    joined, vstack = [], dask_protocol.vstack

    def recording(blocks, format):
        joined.append(len(blocks))
        return vstack(blocks, format=format)

    monkeypatch.setattr(dask_protocol, "vstack", recording)
    a = from_matrix(sp.csr_array(A), 60)
    assert_close(matmul(a, a).compute(scheduler=client).get(), A @ A)
    assert joined == [4]


def test_each_worker_multiplies_on_its_own_device(client):
    need("sim:950")
    workers = list(client.nthreads())
    client.run(sp.set_device, "sim:950", workers=workers[:1])
    a = client.persist(from_matrix(sp.csr_array(A), 120))
    for factor, worker, device in zip((2, 3), workers, ("sim:950", "cpu"), strict=True):
        product = client.persist(matmul(a, a * factor), workers=[worker], optimize_graph=False)
        places = client.map(
            lambda block: block.device, client.futures_of(product), workers=[worker]
        )
        assert set(client.gather(places)) == {device}
        assert_close(gathered(client, product), A @ A * factor)
    client.run(sp.set_device, "cpu")


def test_the_product_survives_a_worker_killed_midway(client, tmp_path):
    gate = tmp_path / "open"

    def held_back(block, block_id):
        while block_id[0] == 3 and not gate.exists():
            time.sleep(0.02)
        return block

    a = from_matrix(sp.csr_array(A), 60)
    product = client.persist(matmul(a.map_blocks(held_back, meta=a._meta), a))
    processes = client.run(os.getpid)
    deadline = time.monotonic() + 120
    while not (holders := [worker for worker, keys in client.has_what().items() if keys]):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    os.kill(processes[holders[0]], signal.SIGKILL)
    gate.touch()
    assert_close(gathered(client, product), A @ A)
